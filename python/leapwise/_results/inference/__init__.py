"""How sure a model's coefficients are: covariances, tests of terms, and what weakens them."""

from leapwise._results.inference.clusters import numbered, read_clusters
from leapwise._results.inference.collinearity import inflation, nearly_dependent
from leapwise._results.inference.covariance import Covariance, classical
from leapwise._results.inference.robust import Cov, Robust, Sandwich, robust_covariance
from leapwise._results.inference.term_tests import slopes_test, term_tests
from leapwise._results.inference.thin import RowCounts, Thin, row_counts, thin_parts
