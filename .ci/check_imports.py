"""Exits with 1 if Rust modules of one package import each other, at any level of the module tree."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]
USE = re.compile(r"^\s*(pub(?:\([^)]*\))? )?use ([^;]+);", re.MULTILINE)
INLINE_PATH = re.compile(r"(?<![:\w])\w+(?:::\w+)+")


def read_code(file: Path) -> str:
    """Returns the code of `file` without comments, visibility paths and its trailing test module."""
    code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
    return re.sub(r"//.*|(?<=pub)\(in [^)]*\)", "", code)


def expand_use_tree(tree: str) -> Iterator[ModulePath]:
    """Yields each path of a `use` tree, such as `a::{b, c::d}`."""
    prefixes: list[ModulePath] = [()]
    path: ModulePath = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree) + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in "}," and path:
            yield prefixes[-1] + tuple(name for name in path if name != "self")
        if token == "}":
            prefixes.pop()
        path = () if token in "{}," else (*path, token)


class Package:
    """The modules under one `src` directory."""

    def __init__(self, source_directory: Path) -> None:
        self.code: dict[ModulePath, str] = {}
        for file in source_directory.rglob("*.rs"):
            parts = file.relative_to(source_directory).with_suffix("").parts
            if parts[0] != "bin":
                self.code[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = read_code(file)

    def resolve_path(self, module: ModulePath, path: ModulePath) -> ModulePath | None:
        """Returns the module that defines `path` as written in `module`, or None if it is in another package."""
        if path[0] == "crate":
            module, path = (), path[1:]
        elif path[0] != "super" and (*module, path[0]) not in self.code:
            return None
        while path and (path[0] == "super" or (*module, path[0]) in self.code):
            module, path = (module[:-1] if path[0] == "super" else (*module, path[0])), path[1:]
        for _, tree in USE.findall(self.code[module]):
            for imported in expand_use_tree(tree):
                if imported[-1:] == path[:1]:
                    return self.resolve_path(module, imported)
        return module

    def find_cycles(self) -> Iterator[list[str]]:
        """Yields a cycle for each module whose children, or whose own code and children, import each other."""
        graphs: dict[ModulePath, dict[ModulePath, set[ModulePath]]] = defaultdict(lambda: defaultdict(set))
        for module, code in self.code.items():
            imports = [path for is_public, tree in USE.findall(code) if not is_public for path in expand_use_tree(tree)]
            inline_paths = [tuple(text.split("::")) for text in INLINE_PATH.findall(USE.sub("", code))]
            for path in imports + inline_paths:
                target = self.resolve_path(module, path)
                if target is not None and target != module:
                    depth = next(index for index in range(99) if module[: index + 1] != target[: index + 1])
                    graphs[module[:depth]][module[: depth + 1]].add(target[: depth + 1])
        for graph in graphs.values():
            try:
                TopologicalSorter(graph).prepare()
            except CycleError as error:
                yield ["::".join(("crate", *module)) for module in reversed(error.args[1])]


def main() -> int:
    cycles = [(directory, cycle) for directory in sys.argv[1:] for cycle in Package(Path(directory)).find_cycles()]
    for directory, cycle in cycles:
        print(f"{directory}: import cycle: {' -> '.join(cycle)}", file=sys.stderr)
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
