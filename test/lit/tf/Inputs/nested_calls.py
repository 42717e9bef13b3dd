"""Prints a module whose calls nest as deep as the argument says."""

import sys

depth = int(sys.argv[1])
for level in range(depth + 1):
    call = f'"tf.PartitionedCall"() {{f = @f{level + 1}}} : () -> ()' if level < depth else ""
    print(f"func.func {'private' if level else ''} @f{level}() {{ {call} return }}")
