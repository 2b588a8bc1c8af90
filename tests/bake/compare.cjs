// Plays two glTF files in three.js, and prints their largest differences as JSON: node compare.cjs INPUT OUTPUT
const { createHash } = require("crypto");
const { readFileSync } = require("fs");
const { dirname, join } = require("path");
const { pathToFileURL } = require("url");

/** Of each mesh, about this many vertices are posed. */
const SAMPLES = 400;
/** Parts of a clip's length. All but the ends fall between keys. */
const FRACTIONS = [0, 0.137, 0.5003, 0.861, 1];

const library = (path) => import(pathToFileURL(join(process.env.NODE_PATH, "three", path)));
const hash = (data) => createHash("sha256").update(data).digest("hex");

async function main() {
  const THREE = await library("build/three.module.js");
  const { GLTFLoader } = await library("examples/jsm/loaders/GLTFLoader.js");
  const { MeshoptDecoder } = await library("examples/jsm/libs/meshopt_decoder.module.js");
  Object.assign(globalThis, { self: globalThis, ProgressEvent: class extends Event {} });
  // three.js would use four influences alone, so `vertex` below does the skinning.
  THREE.SkinnedMesh.prototype.normalizeSkinWeights = () => {};

  async function load(path) {
    const beside = (uri) => readFileSync(join(dirname(path), decodeURIComponent(uri)));
    const manager = new THREE.LoadingManager();
    manager.setURLModifier((uri) => (uri.startsWith("data:") ? uri : `data:;base64,${beside(uri).toString("base64")}`));
    // Node decodes no images, so a texture is known by the hash of its bytes.
    const loader = new GLTFLoader(manager).setMeshoptDecoder(MeshoptDecoder).register((parser) => {
      parser.loadImageSource = async (index) => {
        const { uri, bufferView } = parser.json.images[index];
        const bytes = uri ? await (await fetch(manager.resolveURL(uri))).arrayBuffer() : await parser.getDependency("bufferView", bufferView);
        return Object.assign(new THREE.Texture(), { image: hash(new Uint8Array(bytes)) });
      };
      return { name: "hashed_images" };
    });
    const gltf = await loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
    const nodes = await gltf.parser.getDependencies("node");
    const primitives = (node) => [node, ...node.children.filter((child) => !nodes.includes(child))];
    const meshes = nodes.flatMap(primitives).filter((object) => object.isMesh);
    return { ...gltf, meshes, mixer: new THREE.AnimationMixer(gltf.scene) };
  }

  /** The position or the normal of a vertex, in the world. */
  function vertex(mesh, name, index) {
    const { attributes, morphAttributes } = mesh.geometry;
    const read = (attribute) => new THREE.Vector3().fromBufferAttribute(attribute, index);
    const value = read(attributes[name]);
    morphAttributes[name]?.forEach((deltas, target) => value.addScaledVector(read(deltas), mesh.morphTargetInfluences[target]));
    let matrix = mesh.matrixWorld;
    if (mesh.isSkinnedMesh) {
      const [sum, sets] = [Array(16).fill(0), [["skinIndex", "skinWeight"], ["joints_1", "weights_1"]]];
      for (const [joints, weights] of sets.map((set) => set.map((key) => attributes[key])).filter(([joints]) => joints)) {
        for (const slot of [0, 1, 2, 3]) {
          const [start, weight] = [16 * joints.getComponent(index, slot), weights.getComponent(index, slot)];
          sum.forEach((_, entry) => (sum[entry] += weight * mesh.skeleton.boneMatrices[start + entry]));
        }
      }
      matrix = new THREE.Matrix4().fromArray(sum).multiplyScalar(1 / sum[15]);
    }
    return name === "normal" ? value.transformDirection(matrix) : value.applyMatrix4(matrix);
  }

  /** All that does not move: faces, their winding, further attributes and materials. */
  function surface({ geometry, material, matrixWorld }) {
    const numbers = ({ count, itemSize }, read) => Array.from({ length: count * itemSize }, (_, at) => read(Math.floor(at / itemSize), at % itemSize));
    const kept = Object.entries(geometry.attributes).filter(([name]) => !/^(position|normal|skin|joints|weights)/.test(name));
    const attributes = kept.map(([name, values]) => [name, hash(numbers(values, (...at) => values.getComponent(...at)).join())]);
    const indices = geometry.index?.array ?? [...Array(geometry.attributes.position.count).keys()];
    const plain = (key, value) => (value?.isTexture ? [value.image, value.channel, value.offset, value.repeat, value.wrapS, value.wrapT] : value);
    const settings = Object.entries(material).filter(([key]) => !["uuid", "version", "_listeners"].includes(key));
    const looks = settings.map(([key, value]) => [key, plain(key, value)]);
    return JSON.stringify([hash(indices.join()), matrixWorld.determinant() < 0, attributes.sort(), looks]);
  }

  function pose(file, clip, time) {
    file.mixer.stopAllAction();
    if (clip !== undefined) {
      const action = file.mixer.clipAction(file.animations[clip]).setLoop(THREE.LoopOnce);
      action.clampWhenFinished = true;
      action.play();
      file.mixer.setTime(time);
    }
    file.scene.updateMatrixWorld(true);
    file.meshes.forEach((mesh) => mesh.skeleton?.update());
  }

  const files = await Promise.all(process.argv.slice(2).map(load));
  const [input, output] = files;
  const found = { position: 0, normal: 0, clips: files.map((file) => file.animations.map((clip) => clip.duration)) };
  const box = new THREE.Box3();
  function compare() {
    input.meshes.forEach((mesh, ordinal) => {
      const { attributes } = mesh.geometry;
      for (let index = 0; index < attributes.position.count; index += Math.ceil(attributes.position.count / SAMPLES)) {
        box.expandByPoint(vertex(mesh, "position", index));
        for (const name of ["position", "normal"].filter((name) => attributes[name])) {
          const gap = vertex(mesh, name, index).distanceTo(vertex(output.meshes[ordinal], name, index));
          found[name] = Math.max(found[name], gap);
        }
      }
    });
  }
  files.forEach((file) => pose(file));
  found.surfaces = files.map((file) => file.meshes.map(surface));
  compare();
  input.animations.forEach((clip, index) => {
    const keys = clip.tracks[0].times;
    for (const time of [...FRACTIONS.map((fraction) => fraction * clip.duration), keys[keys.length >> 1]]) {
      files.forEach((file) => pose(file, index, time));
      compare();
    }
  });
  // Most shapes are in no clip.
  files.forEach((file) => pose(file));
  files.flatMap((file) => file.meshes).forEach((mesh) => mesh.morphTargetInfluences?.forEach((_, at, all) => (all[at] = 1 / (1 + at))));
  compare();
  found.position /= box.min.distanceTo(box.max);
  console.log(JSON.stringify(found));
}

main();
