"""Hosts in each language, built outside the checkout against what was installed."""

import json
import shutil
import signal
import textwrap
from concurrent.futures import ThreadPoolExecutor

import myoform
import numpy as np
import pytest
from support import FORMAT_1, PREFIX, QUICK, ROOT, SHARED, WARNINGS, build, code_blocks, external, run

MYOFORM = PREFIX / "bin/myoform"
BRIDGE = QUICK["CARGO_TARGET_DIR"]
GOAL = -0.3, 1.2, 0.25
POSITIONAL = [0.7, "jawOpen", 0.4, "RightHand", *GOAL]
OPTIONS = ["--time", 0.7, "--set", "jawOpen=0.4", "--goal", "RightHand=" + ",".join(map(str, GOAL))]
STATIC = [PREFIX / "lib/libmyoform.a", "-lpthread", "-ldl", "-lm"]


def vertices(obj):
    return np.array([line.split()[1:] for line in obj.splitlines() if line.startswith("v ")], np.float32)


def cmake(source, folder, *settings):
    run(
        "cmake",
        "-S",
        source,
        "-B",
        folder,
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_CXX_FLAGS={' '.join(WARNINGS)}",
        *settings,
    )
    run("cmake", "--build", folder, **QUICK)


@pytest.fixture(scope="module")
def expected(figure):
    """Each mesh, as the command line evaluates it."""
    report = json.loads(run(MYOFORM, "eval", figure, *OPTIONS, "--json"))
    return [np.array(mesh["positions"], np.float32) for mesh in report["meshes"]]


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cxx")
    cmake(ROOT / "examples/cxx-embedding", folder, f"-DCARGO_TARGET_DIR={BRIDGE}")
    return folder / "embedded"


def test_c_gives_the_same_bits_shared_and_static(figure, expected, tmp_path):
    source = ROOT / "examples/minimal.c"
    assert len(source.read_text().splitlines()) < 60
    for libraries in (SHARED, STATIC):
        assert np.array_equal(vertices(run(build(source, tmp_path, *libraries), figure, *POSITIONAL)), expected[0])


def test_cpp_gives_the_same_bits_from_a_prefix_that_was_moved(figure, expected, tmp_path):
    source = shutil.copytree(ROOT / "examples/cpp-host", tmp_path / "host")
    prefix = shutil.copytree(PREFIX, tmp_path / "another place", symlinks=True)
    cmake(source, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "64 characters" in run(tmp_path / "build/host", figure, tmp_path / "out.obj", *OPTIONS)
    assert np.array_equal(vertices((tmp_path / "out.obj").read_text()), np.concatenate(expected))
    assert "frown" in run(tmp_path / "build/host", figure, tmp_path / "out.obj", "--set", "frown=1", code=1)


def test_rust_through_cxx_gives_the_same_bits(figure, expected, embedded):
    assert np.array_equal(vertices(run(embedded, figure, *POSITIONAL)), expected[0])


def test_python_gives_the_same_bits_on_eight_threads(figure, expected):
    rig = myoform.Rig(myoform.Scene.load(figure))

    def evaluate(_):
        instance = myoform.Instance(rig)
        instance.sample(0.7)
        instance.set_sliders({"jawOpen": 0.4})
        instance.set_goal("RightHand", myoform.Goal(GOAL))
        instance.evaluate()
        return all(np.array_equal(instance.points(mesh), points) for mesh, points in enumerate(expected))

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(evaluate, range(64)))


@pytest.mark.usefixtures("embedded")
def test_the_static_library_links_beside_another_rust_library_and_its_ufbx(figure, expected, tmp_path):
    other = BRIDGE / "release/librig_bridge.a"
    assert " T ufbx_load_memory" in run("nm", other)
    whole = ["-Wl,--whole-archive", STATIC[0], "-Wl,--no-whole-archive"]
    run("cc", "-c", "-Dmain=minimal", f"-I{PREFIX}/include", ROOT / "examples/minimal.c", "-o", tmp_path / "minimal.o")
    (tmp_path / "both.cpp").write_text(
        f"""#define main embedded
        #include "{ROOT}/examples/cxx-embedding/main.cpp"
        #undef main
        extern "C" int minimal(int, char**);
        int main(int argc, char** argv) {{ return embedded(argc, argv) + minimal(argc, argv); }}
        """
    )
    flags = [f"-I{BRIDGE}/cxxbridge", tmp_path / "minimal.o", *whole, other, *STATIC[1:]]
    both = build(tmp_path / "both.cpp", tmp_path, *flags)
    assert np.array_equal(vertices(run(both, figure, *POSITIONAL)), np.concatenate([expected[0]] * 2))


def test_the_cpp_wrapper_with_and_without_exceptions(tmp_path):
    source, message = ROOT / "tests/abi/wrapper.cpp", 'slider "frown": there is none of that name'
    checked = build(source, tmp_path, *SHARED, "-pthread", "-fsanitize=address,undefined", "-Wshadow")
    assert run(checked, FORMAT_1) == f"3 {message}\n"
    aborting = build(source, tmp_path, *SHARED, "-pthread", "-fno-exceptions")
    assert message in run(aborting, FORMAT_1, cwd=tmp_path, code=-signal.SIGABRT)


def memory_of(rig, folder):
    """The bytes and the allocations of an instance, the allocations of 20 frames, and the bytes left at the end."""
    host = build(ROOT / "tests/abi/memory.c", folder, *SHARED, "-D_POSIX_C_SOURCE=200112L")
    return [int(number) for number in run(host, rig).split()]


def test_a_hosts_allocator_gets_everything_back_and_no_frame_calls_it(figure, tmp_path):
    size, _, in_frames, left = memory_of(figure, tmp_path)
    assert size > 0 and (in_frames, left) == (0, 0)


def test_an_instance_of_a_game_character_with_ik_takes_32_kb_in_four_allocations(tmp_path):
    scene = myoform.Scene.load(external("data/characters/m2m_female.glb"))
    scene.propose_ik()
    scene.add_clip(myoform.Clip("", [myoform.Channel("translation", 0, [[0, 0, 0], [0, 1, 0]])], end=1, frame_time=1))
    scene.save(tmp_path / "rig.myo")
    size, allocations, in_frames, _ = memory_of(tmp_path / "rig.myo", tmp_path)
    assert size <= 32_000 and allocations <= 4 and in_frames == 0


def test_the_crowd_example_goes_as_far_as_its_blended_clips_do(figure, tmp_path):
    source = ROOT / "examples/crowd.cpp"
    printed = run(build(source, tmp_path, *SHARED), figure, figure.with_name("walk.myo"), figure.with_name("run.myo"))
    # The demo's strides are 0.8 m in 0.8 s and 1.5 m in 0.6 s. Each is blended, and so is its time.
    shares = np.linspace(0, 1, 241)
    assert printed == f"200 characters; the first went {np.sum((0.8 + 0.7 * shares) / (0.8 - 0.2 * shares)) / 60:.2f}\n"
    [loop] = code_blocks("embedding.md", r"c\+\+")
    assert textwrap.indent(loop, "    ") in source.read_text()


def test_loading_and_unloading_leaves_no_thread(tmp_path):
    program = build(ROOT / "tests/abi/reload.c", tmp_path, "-pthread", "-ldl")
    assert run(program, PREFIX / "lib/libmyoform.so", FORMAT_1) == "at least 4 in use: 1, left: 1\n"


def test_the_doctor_tells_a_working_library_from_others(tmp_path):
    report = run(MYOFORM, "doctor")
    assert all(phrase in report for phrase in [f"{PREFIX}/lib", myoform.__version__, "ABI: 1.", "0.707107", "right"])
    assert f"SIMD: {myoform.Backend(1).simd}" in report.lower().replace("simd", "SIMD").replace("avx-", "avx")
    assert "cannot be loaded" in run(MYOFORM, "doctor", tmp_path / "absent.so", code=1)
    for body, phrase in [
        ("int other;", "not Myoform's"),
        ("int myo_abi_version(void) { return 2 << 16; }", "ABI is 2.0"),
    ]:
        (tmp_path / "fake.c").write_text(body + "\n")
        build(tmp_path / "fake.c", tmp_path, "-shared", "-fPIC")
        assert phrase in run(MYOFORM, "doctor", "fake", cwd=tmp_path, code=1)


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_each_program_of_the_embedding_guide_prints_what_the_guide_says(language, figure, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "myoform", PKG_CONFIG_PATH=PREFIX / "lib/pkgconfig").split()
    for code in code_blocks("embedding.md", language):
        source = tmp_path / f"guide.{language}"
        source.write_text(code)
        program = build(source, tmp_path, *flags, include=tmp_path)
        printed = run(program, cwd=figure.parent.parent, LD_LIBRARY_PATH=PREFIX / "lib")
        assert printed and f"Prints: {printed.strip()}" in code


@pytest.mark.parametrize("method", ["tikhonov", "constrained"])
def test_the_command_line_gives_the_same_bits_when_other_handles_are_idle(method, figure, tmp_path):
    scene = myoform.Scene.load(figure)
    scene.set_ik({"format": "myoform-ik-1", "method": method, "handles": [{"node": "Head"}, {"node": "RightHand"}]})
    scene.save(tmp_path / "rig.myo")
    instance = myoform.Instance(myoform.Rig(scene))
    instance.set_goal("Head", myoform.Goal((0.1, 1.3, 0.1)))
    instance.evaluate()
    report = json.loads(run(MYOFORM, "eval", tmp_path / "rig.myo", "--goal", "Head=0.1,1.3,0.1", "--json"))
    assert np.array_equal(instance.points(), np.array(report["meshes"][0]["positions"], np.float32))
