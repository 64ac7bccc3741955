"""The compiler that the build picks on mocked systems, or the line with which it stops."""

import shutil
import subprocess
from pathlib import Path

import pytest

CMAKE = shutil.which("cmake")
MODULES = Path(__file__).parents[1] / "cmake"
pytestmark = [pytest.mark.linux, pytest.mark.skipif(not CMAKE, reason="CMake is not installed")]
WINDOWS = {"CMAKE_HOST_WIN32": 1, "CMAKE_GENERATOR": "Ninja"}
STUDIO = WINDOWS | {"CMAKE_GENERATOR": "Visual Studio 17 2022"}


@pytest.fixture
def configure(tmp_path):
    """Run the two modules with these variables, and with only these shell scripts on the PATH."""

    def run(variables, programs=None, **environment):
        for name, text in (programs or {}).items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n", "utf-8")
            (tmp_path / name).chmod(0o755)
        lines = [f'set({name} "{value}")' for name, value in variables.items()]
        lines.append(f'include("{MODULES}/choose_compiler.cmake")')
        if "CMAKE_CXX_COMPILER_ID" in variables:
            lines.append(f'include("{MODULES}/check_compiler.cmake")')
        lines.append(
            'message("${CMAKE_CXX_COMPILER}|${CMAKE_GENERATOR_TOOLSET}|${CMAKE_GENERATOR_INSTANCE}")'
        )
        (script := tmp_path / "script.cmake").write_text("\n".join(lines), "utf-8")
        environment["PATH"] = str(tmp_path)
        done = subprocess.run(
            [CMAKE, "-P", script], env=environment, capture_output=True, text=True
        )
        said = done.stderr.splitlines()
        return said[1].strip() if done.returncode else said[0].split("|")

    return run


def test_visual_studio_takes_the_copy_that_has_clang(configure):
    vswhere = r"""case "$*" in *'[17.0,17.999]'*ClangToolset) printf '%s\r\n' 'C:\Tools';; esac"""
    assert configure(STUDIO, {"vswhere": vswhere}) == ["", "ClangCL", "C:/Tools"]


@pytest.mark.parametrize("environment", [{}, {"CXX": "cl.exe"}])
def test_other_generators_take_clang_cl(configure, environment, tmp_path):
    assert configure(WINDOWS, {"clang-cl": ""}, **environment)[0] == str(tmp_path / "clang-cl")


def test_a_choice_of_the_user_stands(configure):
    assert configure(WINDOWS, {"clang-cl": ""}, CXX="clang++") == ["", "", ""]
    assert configure(STUDIO | {"CMAKE_GENERATOR_TOOLSET": "own"}) == ["", "own", ""]
    assert configure({}, {"own": ""}, CXX="own -pthread") == ["", "", ""]


@pytest.mark.parametrize(
    ("variables", "programs", "advice"),
    [
        (STUDIO, {"vswhere": ""}, '"C++ Clang tools for Windows"'),
        (WINDOWS, {}, '"C++ Clang tools for Windows"'),
        ({"CMAKE_HOST_APPLE": 1}, {}, "xcode-select --install"),
        ({}, {}, "apt install g++"),
    ],
)
def test_one_line_says_what_to_install(configure, variables, programs, advice):
    assert advice in configure(variables, programs)


@pytest.mark.parametrize(
    ("name", "version", "simulates", "works"),
    [
        ("MSVC", "19.44", "", False),
        ("Clang", "18.1", "MSVC", False),
        ("Clang", "19.1", "MSVC", True),
        ("Clang", "16.0", "", True),
        ("GNU", "11.4", "", False),
        ("GNU", "12.2", "", True),
        ("AppleClang", "14.0", "", False),
        ("IntelLLVM", "2025.0", "", True),
    ],
)
def test_a_compiler_that_cannot_work_is_named(configure, name, version, simulates, works):
    found = {"COMPILER": "c++", "COMPILER_ID": name, "COMPILER_VERSION": version}
    found["SIMULATE_ID"] = simulates
    answer = configure({f"CMAKE_CXX_{key}": value for key, value in found.items()})
    assert answer[0] == "c++" if works else answer.endswith(f"(found {name} {version})")
