# ruff: noqa: F821 (lit provides `config`)
import os

import lit.formats

config.name = "aotc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".td", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.project_build, "test", "lit")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.project_build, "bin"), config.llvm_tools, os.environ["PATH"]]
)
config.substitutions += [
    ("%{source}", config.project_source),
    ("%{build}", config.project_build),
    ("%{python}", config.python),
]
