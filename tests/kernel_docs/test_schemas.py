"""How the schemas of ops are parsed."""

from support.kernel_projects import BINDING, findings, reference

# The first argument of each schema, as torch._C.parse_schema of PyTorch 2.13 reads it: (o)ptional,
# (w)ritten to, with a (d)efault, (k)eyword-only. None means that PyTorch rejects the schema.
PARSED = {
    "f(Tensor! x) -> ()": "w",
    "f(Tensor !x) -> ()": "w",
    "f(Tensor (a!) x) -> Tensor(a!)": "w",
    "f(Tensor(a!)? x=None) -> ()": "owd",
    "f(Tensor!? x) -> ()": "ow",
    "f(Tensor[](b!) x) -> ()": "w",
    "f(Tensor(b!)[] x) -> ()": "w",
    "f(Tensor ? x) -> (Tensor a, Tensor[] b)": "o",
    "f(Tensor?[] x) -> Tensor out": "",
    "f(Tensor(a -> *) x) -> Tensor(a)[]": "",
    "f(*, int[2] x=1, float e=-1e-5, int y) -> ()": "dk",
    "f(str x='a,b)', int[] y=[1, -2], ScalarType? t=long) -> ()": "d",
    "f(ScalarType x=float8_e4m3fn) -> ()": "d",
    "f(Dict(str, Tensor) x, (int, int) y, ...) -> ...": "",
    "f(Tensor x)": None,
    "f(Tensor x,) -> ()": None,
    "f(Tensor) -> ()": None,
    "f(Tensor x Tensor y) -> ()": None,
    "f(Tenser x) -> ()": None,
    "f(Tensor?! x) -> ()": None,
    "f(Tensor in) -> ()": None,
    "f(bool x=true) -> ()": None,
    "f(Tensor x=0) -> ()": None,
    "f(int[] x=1) -> ()": None,
    "f(int x=1, int y) -> ()": None,
    "f(Tensor x) -> Tensor, Tensor": None,
    "f(Tensor x) -> ();": None,
    "f": None,
}


def test_schemas_parse_as_pytorch_parses_them():
    source = "".join(f'TORCH_LIBRARY(n{i}, m) {{ m.def("{s}"); }}\n' for i, s in enumerate(PARSED))
    result = reference(binding=source)

    def letters(first):
        marks = [first["optional"], first["mutated"], first["default"], first["keyword_only"]]
        return "".join(letter for letter, mark in zip("owdk", marks) if mark)

    assert {
        op["schema"]: op["arguments"] and letters(op["arguments"][0]) for op in result["ops"]
    } == PARSED
    assert findings(result, "missing-impl") == [
        ("bad-schema", "error", BINDING, line)
        for line, verdict in enumerate(PARSED.values(), 1)
        if verdict is None
    ]
