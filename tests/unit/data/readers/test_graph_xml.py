import pytest

from wedge_core.data.sources import read_tables


@pytest.fixture
def read_xml(tmp_path):
    def read_content(root_tag, content, namespace="urn:any-version"):
        file = tmp_path / f"graph.{root_tag}"
        file.write_text(f'<{root_tag} xmlns="{namespace}">{content}</{root_tag}>')
        return read_tables(file)

    return read_content


def test_graphml_defaults_fill_missing_values(read_xml):
    tables = read_xml(
        "graphml",
        """<key id="k" for="all" attr.name="risk" attr.type="int"><default>10</default></key>
        <graph edgedefault="directed"><node id="a"/><node id="b"><data key="k">1</data></node>
        <edge source="a" target="b"><data key="k">2</data></edge><edge source="a" target="b"/>
        </graph>""",
    )
    assert (tables.nodes["risk"].tolist(), tables.events["risk"].tolist()) == ([10, 1], [2, 10])


def test_gexf_defaults_fill_missing_values(read_xml):
    tables = read_xml(
        "gexf",
        """<graph><attributes class="edge"><attribute id="0" title="amount" type="float">
        <default>10</default></attribute></attributes><edges><edge source="a" target="b"/>
        <edge source="a" target="b" weight="3"><attvalues><attvalue for="0" value="2.5"/>
        </attvalues></edge></edges></graph>""",
    )
    assert tables.events[["amount", "weight"]].to_numpy().tolist() == [[10, 1], [2.5, 3]]


@pytest.mark.parametrize(
    ("root_tag", "graph_attribute", "edge_attribute", "expected", "directed"),
    [
        ("graphml", 'edgedefault="directed"', "", ["ba", "cb"], True),
        ("graphml", 'edgedefault="undirected"', "", ["ba", "cb"], False),
        ("graphml", 'edgedefault="directed"', 'directed="false"', ["ba", "cb", "bc"], True),
        ("graphml", 'edgedefault="undirected"', 'directed="true"', ["ba", "cb", "ab"], True),
        ("gexf", "", "", ["ba", "cb"], False),
        ("gexf", "", 'type="directed"', ["ba", "cb", "ab"], True),
        ("gexf", 'defaultedgetype="directed"', 'type="mutual"', ["ba", "cb", "bc"], True),
    ],
)
def test_edge_direction_overrides_the_default(
    read_xml, root_tag, graph_attribute, edge_attribute, expected, directed
):
    edges = f'<edge source="b" target="a"/><edge source="c" target="b" {edge_attribute}/>'
    tables = read_xml(root_tag, f"<graph {graph_attribute}>{edges}</graph>")
    assert (tables.events["source"] + tables.events["target"]).tolist() == expected
    assert (tables.directed, tables.undirected) == (directed, not directed)


@pytest.mark.parametrize(
    ("attribute", "content", "expected"),
    [
        ('timestamp="1"', "", ["1"]),
        ('start="1" end="9"', "", ["1"]),
        ('timestamps="&lt;[1, 2]&gt;"', "", ["1", "2"]),
        ('intervals="&lt;[1, 5]; [7, 9]&gt;"', "", ["1", "7"]),
        ("", '<spells><spell start="1" end="5"/><spell timestamp="7"/></spells>', ["1", "7"]),
    ],
)
def test_gexf_edge_is_an_event_at_each_time(read_xml, attribute, content, expected):
    edge = f'<edge source="a" target="b" {attribute}>{content}</edge>'
    assert read_xml("gexf", f"<graph>{edge}</graph>").events["time"].tolist() == expected


def test_gexf_dynamic_values_are_events(read_xml):
    values = '<attvalue for="w" value="5" start="1"/><attvalue for="w" value="6" start="2"/>'
    edge = f'<edge source="a" target="b"><attvalues>{values}</attvalues></edge>'
    events = read_xml("gexf", f"<graph>{edge}</graph>").events
    assert events[["time", "w"]].to_numpy().tolist() == [["1", "5"], ["2", "6"]]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("XYZ", ["id", "name"]), ("001", ["id", "label"]), ("abc", ["id"])],
)
def test_label_is_a_name_unless_it_has_few_values(read_xml, labels, expected):
    nodes = "".join(map('<node id="{}" label="{}"/>'.format, "abc", labels))
    tables = read_xml("gexf", f'<graph>{nodes}<edge source="a" target="b"/></graph>')
    assert list(tables.nodes) == expected
