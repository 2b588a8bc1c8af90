// Deforms a crowd on the host's own threads, and writes its first member as an OBJ.

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <myoform.hpp>
#include <sstream>
#include <vector>

#include "job_system.hpp"

namespace {

constexpr const char* usage =
    "usage: host RIG.myo OUT.obj [--time SECONDS] [--set SLIDER=VALUE]... [--goal JOINT=X,Y,Z]...\n";
constexpr size_t crowd_size = 64;

using Points = std::vector<std::array<float, 3>>;

struct Character {
    myo::Instance instance;
    std::vector<Points> meshes;
};

template <size_t N>
std::array<double, N> parse_numbers(const std::string& text) {
    std::array<double, N> numbers{};
    std::istringstream stream(text);
    char separator = ',';
    for (size_t i = 0; i < N; ++i) (i > 0 ? stream >> separator : stream) >> numbers[i];
    if (!stream || !stream.eof() || separator != ',') {
        throw std::invalid_argument(text + ": expected " + std::to_string(N) + " number(s)");
    }
    return numbers;
}

// Options apply in order, and sampling a clip sets the sliders too, so --time goes first.
void pose(myo::Instance& instance, const myo::Scene& scene, const std::vector<std::string>& options, double delay) {
    for (size_t i = 0; i < options.size(); i += 2) {
        const std::string &option = options[i], &value = options[i + 1];
        const std::string name = value.substr(0, value.rfind('=')), numbers = value.substr(value.rfind('=') + 1);
        if (option == "--time") {
            instance.sample(0, parse_numbers<1>(value)[0] + delay);
        } else if (option == "--set") {
            instance.set_sliders(scene.find(MYO_KIND_SLIDER, name), parse_numbers<1>(numbers));
        } else if (option == "--goal") {
            auto goal = myo::make<myo_goal>();
            goal.parts = MYO_GOAL_POSITION;
            std::copy_n(parse_numbers<3>(numbers).begin(), 3, goal.position);
            instance.set_goal(scene.find(MYO_KIND_HANDLE, name), goal);
        } else {
            throw std::invalid_argument(option + " is not an option");
        }
    }
}

void write_obj(const std::string& path, const myo::Scene& scene, const std::vector<Points>& meshes) {
    const std::string temporary = path + ".new";
    std::ofstream file(temporary);
    file.precision(9);
    size_t first_vertex = 1;
    for (size_t index = 0; index < meshes.size(); ++index) {
        for (const auto& [x, y, z] : meshes[index]) file << "v " << x << ' ' << y << ' ' << z << '\n';
        const myo_mesh mesh = scene.mesh(index);
        const uint32_t* corner = mesh.corners;
        for (size_t face = 0; face < mesh.face_count; ++face) {
            file << 'f';
            for (uint32_t i = 0; i < mesh.face_sizes[face]; ++i) file << ' ' << first_vertex + *corner++;
            file << '\n';
        }
        first_vertex += mesh.vertex_count;
    }
    file.close();
    if (!file) throw std::runtime_error(path + " cannot be written");
    std::filesystem::rename(temporary, path);
}

void run(const std::string& rig_path, const std::string& obj_path, const std::vector<std::string>& options) {
    const auto scene = myo::Scene::load(rig_path);
    const myo::Rig rig(scene);
    const size_t mesh_count = scene.count(MYO_KIND_MESH);

    std::vector<Character> crowd;
    std::vector<myo_instance*> instances;
    std::vector<myo_outputs> outputs;
    for (size_t member = 0; member < crowd_size; ++member) {
        auto& character = crowd.emplace_back(Character{myo::Instance(rig), {}});
        instances.push_back(character.instance.get());
        for (size_t mesh = 0; mesh < mesh_count; ++mesh) {
            auto& points = character.meshes.emplace_back(scene.mesh(mesh).vertex_count);
            auto& wanted = outputs.emplace_back(myo::make<myo_outputs>());
            wanted.mesh = mesh;
            if (!points.empty()) wanted.points = myo::output(points[0].data(), points.size());
        }
        pose(character.instance, scene, options, 0.02 * static_cast<double>(member));
    }

    JobSystem jobs(std::max(std::thread::hardware_concurrency(), 2U) - 1);
    auto threading = myo::make<myo_backend_options>();
    threading.parallel_for = JobSystem::parallel_for;
    threading.user = &jobs;
    const myo::Backend backend(threading);

    const auto start = std::chrono::steady_clock::now();
    myo::evaluate_crowd(instances, outputs, mesh_count, backend);
    const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;

    write_obj(obj_path, scene, crowd[0].meshes);
    std::cout << crowd_size << " characters in " << spent.count() << " ms. The first is "
              << crowd[0].instance.ik_outcome().residual << " from its goals, and is in " << obj_path << ".\n";
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3 || argc % 2 == 0) return std::cerr << usage, 2;
    try {
        run(argv[1], argv[2], {argv + 3, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}
