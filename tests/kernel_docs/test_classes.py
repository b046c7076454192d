"""The classes that pybind11 binds."""

import pytest

from support.kernel_projects import page, read, tree

SOURCE = """
    void Tree::grow(int by) {}
    PYBIND11_MODULE(m, m) {
      py::class_<ns::Tree, std::shared_ptr<ns::Tree>>(m, "Tree", "A radix tree.")
          .def(py::init<bool, std::optional<int>>(), py::arg("on"), py::arg("size") = 1)
          .def("grow", &Tree::grow, "Adds nodes.")
          .def("cut", [](Tree &self, int depth) {})
          .def(py::self + py::self)
          .def_readonly("size", &Tree::size);
      auto leaf = py::class_<Leaf>(m, "Leaf");
      py::enum_<Color> color(m, "Color");
      leaf.def(py::init([](float x) { return Leaf(); })).def_static("of", [](int id) {});
      color.value("RED", Color::RED).export_values();
      py::register_exception<Oops>(m, "Oops");
    }"""


def test_classes_are_listed_with_their_members():
    tree({"a.cpp": SOURCE})
    result = read()
    assert (result["ops"], result["findings"]) == ([], [])
    assert [(part["name"], part["kind"], part["line"]) for part in result["classes"]] == [
        ("Tree", "class", 3),
        ("Tree.__init__", "method", 4),
        ("Tree.grow", "method", 5),
        ("Tree.cut", "method", 6),
        ("Tree.size", "attribute", 8),
        ("Leaf", "class", 9),
        ("Color", "class", 10),
        ("Leaf.__init__", "method", 11),
        ("Leaf.of", "method", 11),
        ("Color.RED", "attribute", 12),
    ]
    first, leaf, color = page().split("### ")[1:]
    assert "`__init__(bool on, std::optional<int> size = 1)`" in first and "A radix tree." in first
    assert "`grow(int by)`" in first and "`cut(int depth)`" in first and "Adds nodes." in first
    assert "`__init__(float x)`" in leaf and "`of(int id)`" in leaf and "`RED`" in color


@pytest.mark.parametrize(
    "old, new, found",
    [
        ('"size") = 1', '"size")', [("Tree.__init__", True)]),
        ("int depth", "int depth, int more", [("Tree.cut", True)]),
        ("&Tree::grow", "[](Tree &tree, int by) {}", []),
        ('"RED"', '"BLUE"', [("Color.RED", True), ("Color.BLUE", False)]),
    ],
)
def test_members_are_compared(old, new, found):
    tree({"a.cpp": SOURCE}, "old")
    tree({"a.cpp": SOURCE.replace(old, new)}, "new")
    changes = read("new", "--diff", "old")["compared"][0]["changes"]
    assert [(change["name"].removeprefix("m."), change["breaking"]) for change in changes] == found
