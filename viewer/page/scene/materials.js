// A character's own materials. The server sends them as a GLB, so three.js reads them as it would a baked file.

import * as THREE from "three";

/** A sky that is brighter above. Metal mirrors its surroundings, and would be black without any. */
function makeSky() {
  const [width, height] = [64, 32];
  const level = (/** @type {number} */ index) => 25 + (150 * Math.floor(index / (4 * width))) / height;
  const pixels = Uint8Array.from({ length: 4 * width * height }, (_, index) => level(index));
  const mapping = THREE.EquirectangularReflectionMapping;
  return Object.assign(new THREE.DataTexture(pixels, width, height), { mapping, needsUpdate: true });
}

const SKY = makeSky();

/** @param {ArrayBuffer} glb @returns {Promise<THREE.Material[]>} */
export async function loadMaterials(glb) {
  const { GLTFLoader } = await import("three/addons/loaders/GLTFLoader.js");
  const manager = new THREE.LoadingManager();
  // An image that was not found has kept only its name, and loading the file has warned of that.
  manager.setURLModifier((url) => (url.startsWith("blob:") ? url : whitePixel()));
  const { parser } = await new GLTFLoader(manager).parseAsync(glb, "");
  const materials = await parser.getDependencies("material");
  for (const material of materials.filter((/** @type {object} */ own) => own instanceof THREE.MeshStandardMaterial)) {
    // Tangents are derived on the screen, and then a normal map's green points the other way.
    material.normalScale.y *= -1;
    if (material.metalness > 0) material.envMap = SKY;
  }
  return materials;
}

function whitePixel() {
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";
  return URL.createObjectURL(new Blob([Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0))]));
}

/** Frees their memory on the GPU. @param {THREE.Material[]} materials */
export function discardMaterials(materials) {
  for (const material of materials) {
    Object.values(material).forEach((value) => value instanceof THREE.Texture && value !== SKY && value.dispose());
    material.dispose();
  }
}
