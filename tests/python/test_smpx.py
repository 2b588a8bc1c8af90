"""`.smpx` against Alembic's own library, in both directions."""

import json

import imath
import numpy as np
import pytest
from alembic3d import Abc, AbcGeom
from support import PREFIX, ROOT, run

FIXTURES = ROOT / "tests/data/formats"
EXPECTED = json.loads((FIXTURES / "smpx_expected.json").read_text())


def convert(source, folder):
    """The user properties and the mesh of our copy of `source`, as Alembic reads them."""
    copy = folder / "copy.smpx"
    run(PREFIX / "bin/myoform", "simplex", "convert", source, "-o", copy)
    [transform] = Abc.IArchive(str(copy)).getTop().children
    [mesh] = transform.children
    wrap = Abc.WrapExistingFlag.kWrapExisting
    return AbcGeom.IXform(transform, wrap).getSchema().getUserProperties(), AbcGeom.IPolyMesh(mesh, wrap).getSchema()


def rows(vectors):
    return np.array([tuple(vector) for vector in vectors])


def array(kind, values):
    filled = kind(len(values))
    for index, value in enumerate(values):
        filled[index] = tuple(value) if isinstance(value, list) else value
    return filled


def assert_holds(user, mesh, expected):
    found = json.loads(user.getProperty("simplex").getValue())
    for key in ["systemName", "shapes", "progressions", "sliders", "combos", "falloffs", "groups"]:
        assert found[key] == expected["definition"][key]
    assert mesh.getNumSamples() == len(expected["points"])
    for index, points in enumerate(expected["points"]):
        sample = mesh.getValue(index)
        np.testing.assert_allclose(rows(sample.getPositions()), points, atol=1e-6)
        bounds = sample.getSelfBounds()
        np.testing.assert_allclose(
            rows([bounds.min(), bounds.max()]), [np.min(points, 0), np.max(points, 0)], atol=1e-6
        )
        assert list(sample.getFaceCounts()) == expected["faceCounts"]
        assert list(sample.getFaceIndices()) == expected["faceIndices"]


@pytest.mark.parametrize("name", EXPECTED)
def test_alembic_reads_what_we_write(name, tmp_path):
    expected = EXPECTED[name]
    user, mesh = convert(FIXTURES / f"{name}.smpx", tmp_path)
    assert_holds(user, mesh, expected)
    assert mesh.getUVsParam().valid() == (expected["uvs"] is not None)
    if expected["uvs"]:
        uvs = mesh.getUVsParam().getIndexedValue()
        assert uvs.getScope() == AbcGeom.GeometryScope.kFacevaryingScope
        np.testing.assert_array_equal(rows(uvs.getVals()), expected["uvs"])
        assert list(uvs.getIndices()) == expected["uvIndices"]


def write_old_style(path, rig, weights, uvs):
    archive = Abc.OArchive(str(path))
    transform = AbcGeom.OXform(archive.getTop(), "Face")
    user = transform.getSchema().getUserProperties()
    text = json.dumps(rig["definition"])
    for piece, start in enumerate(range(0, len(text), 200)):
        Abc.OStringProperty(user, f"simplex{piece}").setValue(text[start : start + 200])
    Abc.OFloatArrayProperty(Abc.OCompoundProperty(user, "falloffs"), "lips").setValue(array(imath.FloatArray, weights))
    mesh = AbcGeom.OPolyMesh(transform, "Face")
    faces = [array(imath.IntArray, rig[key]) for key in ["faceIndices", "faceCounts"]]
    values = array(imath.V2fArray, uvs)
    per_vertex = AbcGeom.OV2fGeomParamSample(values, AbcGeom.GeometryScope.kVertexScope)
    for points in rig["points"]:
        positions = array(imath.V3fArray, points)
        mesh.getSchema().set(AbcGeom.OPolyMeshSchemaSample(positions, *faces, per_vertex))


def test_a_definition_in_pieces_painted_falloffs_and_uvs_on_vertices_survive(tmp_path):
    rig = EXPECTED["unsplit"]
    weights = [vertex / 32 for vertex in range(len(rig["points"][0]))]
    uvs = [[weight, 1 - weight] for weight in weights]
    write_old_style(tmp_path / "old.smpx", rig, weights, uvs)
    user, mesh = convert(tmp_path / "old.smpx", tmp_path)
    assert_holds(user, mesh, rig)
    assert list(user.getProperty("falloffs").getProperty("lips").getValue()) == weights
    found = mesh.getUVsParam().getExpandedValue().getVals()
    np.testing.assert_array_equal(rows(found), np.array(uvs)[rig["faceIndices"]])
