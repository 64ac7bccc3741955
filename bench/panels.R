# Times one fit by fixest, for panels.py. Prints the CPU seconds and the RSS.
arguments <- commandArgs(TRUE)
names <- strsplit(arguments[3], ",")[[1]]
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
table <- as.data.frame(matrix(values, ncol = length(names), dimnames = list(NULL, names)))
best <- Inf
for (run in 1:2) {
  seconds <- system.time(
    fit <- fixest::feols(as.formula(arguments[2]), table, vcov = "iid", nthreads = 1, notes = FALSE)
  )
  best <- min(best, seconds[["user.self"]] + seconds[["sys.self"]])
}
cat(best, format(fit$ssr, digits = 15))
