"""Fails if modules import each other in a circle, counting imports inside functions."""

import graphlib

import grimp

graph = grimp.build_graph("honestfit", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    graphlib.TopologicalSorter(imports).prepare()
except graphlib.CycleError as error:
    raise SystemExit(f"An import circle: {' -> '.join(reversed(error.args[1]))}") from None
print(f"No import circle among {len(imports)} modules.")
