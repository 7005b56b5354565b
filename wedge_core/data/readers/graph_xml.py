"""Read GraphML and GEXF, in any version's namespace.

NetworkX's readers are not used: they ignore defaults and timestamps, and reject mixed directions.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, iterparse

from wedge_core.data.readers.graph_tables import AttributedGraph

_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
    "boolean": lambda text: {"true": True, "1": True, "false": False, "0": False}[text.lower()],
}


class _AttributeDeclarations:
    """The declared attributes of either the nodes or the edges."""

    def __init__(self) -> None:
        self.defaults: dict[str, Any] = {}
        self._names_and_types: dict[str, tuple[str, str]] = {}

    def add(self, element: Element, name: str, type_name: str) -> None:
        key = element.attrib["id"]
        self._names_and_types[key] = name, type_name.lower()
        if (default := element.findtext("default")) is not None:
            self.defaults.update([self.parse_value(key, default)])

    def parse_value(self, key: str, text: str) -> tuple[str, Any]:
        """Return the attribute's name and typed value. Text that is not of its type stays text."""
        name, type_name = self._names_and_types.get(key, (key, "string"))
        text = text.strip()
        try:
            return name, _PARSERS.get(type_name, str)(text) if text else None
        except (ValueError, KeyError):
            return name, text


def read_graphml(stream: BinaryIO) -> AttributedGraph:
    """Read every graph of the file, including nested ones."""
    graph = AttributedGraph()
    declarations = {"node": _AttributeDeclarations(), "edge": _AttributeDeclarations()}
    for element, parent_graph in _iterate_elements(stream, "graphml"):
        if element.tag == "key":
            name = element.get("attr.name", element.attrib["id"])
            for domain, declared in declarations.items():
                if element.get("for", "all") in (domain, "all"):
                    declared.add(element, name, element.get("attr.type", "string"))
        elif element.tag == "hyperedge":
            raise ValueError("hyperedges are not supported")
        elif element.tag in declarations:
            declared = declarations[element.tag]
            attributes = declared.defaults | dict(
                declared.parse_value(data.attrib["key"], data.text or "")
                for data in element.findall("data")
                if not len(data)  # Markup inside is a drawing program's.
            )
            if element.tag == "node":
                graph.nodes[element.attrib["id"]] = attributes
            else:
                default = "true" if parent_graph.get("edgedefault") == "directed" else "false"
                is_directed = element.get("directed", default).lower() in ("true", "1")
                _add_edge(graph, element, is_directed, attributes)
            element.clear()
    return graph


def read_gexf(stream: BinaryIO) -> AttributedGraph:
    """Read an edge with several timestamps or spells as one edge for each."""
    graph = AttributedGraph()
    declarations = {"node": _AttributeDeclarations(), "edge": _AttributeDeclarations()}
    has_weights = False
    for element, parent_graph in _iterate_elements(stream, "gexf"):
        if element.tag == "attributes" and element.get("class") in declarations:
            for attribute in element.findall("attribute"):
                name = attribute.get("title", attribute.attrib["id"])
                declared = declarations[element.attrib["class"]]
                declared.add(attribute, name, attribute.get("type", "string"))
        elif element.tag == "node":
            node_id = element.attrib["id"]
            attributes = _read_gexf_attributes(element, declarations["node"])
            if start_times := _list_start_times(element):
                attributes.setdefault("start date", start_times[0])
            graph.nodes[node_id] = attributes
            element.clear()
        elif element.tag == "edge":
            edge_type = element.get("type", parent_graph.get("defaultedgetype"))
            has_weights |= "weight" in element.attrib
            value_times = filter(None, map(_get_start_time, element.findall("attvalues/attvalue")))
            times = _list_start_times(element) or list(dict.fromkeys(value_times))
            for time in times or [_get_start_time(parent_graph) or ""]:
                attributes = _read_gexf_attributes(element, declarations["edge"], time)
                if time:
                    attributes.setdefault("time", time)
                _add_edge(graph, element, edge_type == "directed", attributes)
            element.clear()
    for *_, attributes in graph.edges if has_weights else ():
        attributes.setdefault("weight", 1.0)
    if all(row.get("label", node_id) == node_id for node_id, row in graph.nodes.items()):
        for row in graph.nodes.values():
            row.pop("label", None)
    return graph


def _read_gexf_attributes(
    element: Element, declared: _AttributeDeclarations, time: str | None = None
) -> dict[str, Any]:
    """Return the attributes at `time`. If none of an attribute's values starts then, the last."""
    attributes = dict(declared.defaults)
    attributes |= {name: element.get(name) for name in ("label", "kind") if element.get(name)}
    if "weight" in element.attrib:
        attributes["weight"] = float(element.attrib["weight"])
    values = element.findall("attvalues/attvalue")
    for value in sorted(values, key=lambda value: bool(time) and _get_start_time(value) == time):
        key = value.get("for") or value.attrib["id"]
        attributes.update([declared.parse_value(key, value.get("value", ""))])
    attributes.pop("networkx_key", None)
    return attributes


def _list_start_times(element: Element) -> list[str]:
    """Return the times at which a GEXF node or edge appears."""
    spells = [*element.findall("spells/spell"), *element.findall("slices/slice")]
    times = [_get_start_time(spell) for spell in spells or [element]]
    times += re.findall(r"[^<>\[\],]+", element.get("timestamps", ""))
    times += re.findall(r"[\[(]([^,]+),", element.get("intervals", ""))
    return [time.strip() for time in times if time and time.strip()]


def _get_start_time(element: Element) -> str | None:
    return element.get("timestamp") or element.get("start") or element.get("startopen")


def _add_edge(
    graph: AttributedGraph, element: Element, is_directed: bool, attributes: dict[str, Any]
) -> None:
    if "id" in element.attrib:
        attributes.setdefault("id", element.get("id"))
    source, target = element.attrib["source"], element.attrib["target"]
    graph.edges.append((source, target, is_directed, attributes))


def _iterate_elements(stream: BinaryIO, root_tag: str) -> Iterator[tuple[Element, Element]]:
    """Yield each complete element, without its namespace, and the `graph` that contains it."""
    graphs: list[Element] = []
    for event, element in iterparse(stream, ("start", "end")):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            if not graphs and element.tag != root_tag:
                raise ValueError(f"its root element is {element.tag!r}")
            if element.tag == "graph" or not graphs:
                graphs.append(element)
        elif element.tag == "graph":
            graphs.pop()
        else:
            yield element, graphs[-1]
