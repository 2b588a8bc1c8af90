// Myoform for C++17: myoform.h with ownership and exceptions. Each method is the C function of the same name,
// and is documented there. get() gives the handle, for anything that is not wrapped.
//
// Without exceptions a failure prints its message and aborts. Define MYOFORM_FAIL(status, message) to do
// something else; it must not return.

#ifndef MYOFORM_HPP
#define MYOFORM_HPP

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "myoform.h"

namespace myo {

class Error : public std::runtime_error {
public:
    Error(myo_status status, const char* message) : std::runtime_error(message), status_(status) {}
    myo_status status() const noexcept { return status_; }

private:
    myo_status status_;
};

namespace detail {

inline void fail([[maybe_unused]] myo_status status, const char* message) {
#if defined(MYOFORM_FAIL)
    MYOFORM_FAIL(status, message);
#elif defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw Error(status, message);
#else
    std::fprintf(stderr, "myoform: %s\n", message);
    std::abort();
#endif
}

}  // namespace detail

inline void check(myo_status status) {
    if (status != MYO_OK) detail::fail(status, myo_last_error());
}

// A struct with its defaults: auto goal = myo::make<myo_goal>();
template <class T>
T make() = delete;

#define MYOFORM_MAKE(type)                        \
    template <>                                   \
    inline type make<type>() {                    \
        type value;                               \
        check(type##_init(&value, sizeof value)); \
        return value;                             \
    }
MYOFORM_MAKE(myo_animation_info)
MYOFORM_MAKE(myo_animation_options)
MYOFORM_MAKE(myo_armature_space)
MYOFORM_MAKE(myo_backend_options)
MYOFORM_MAKE(myo_binding)
MYOFORM_MAKE(myo_clip)
MYOFORM_MAKE(myo_controller)
MYOFORM_MAKE(myo_falloff)
MYOFORM_MAKE(myo_sculpting)
MYOFORM_MAKE(myo_frame)
MYOFORM_MAKE(myo_goal)
MYOFORM_MAKE(myo_ik_outcome)
MYOFORM_MAKE(myo_ik_proposal)
MYOFORM_MAKE(myo_ik_request)
MYOFORM_MAKE(myo_level)
MYOFORM_MAKE(myo_mesh)
MYOFORM_MAKE(myo_mush_options)
MYOFORM_MAKE(myo_node)
MYOFORM_MAKE(myo_outputs)
MYOFORM_MAKE(myo_reader)
MYOFORM_MAKE(myo_shape)
MYOFORM_MAKE(myo_skin_options)
MYOFORM_MAKE(myo_vertices)
MYOFORM_MAKE(myo_weights)
#undef MYOFORM_MAKE

// An array that is only borrowed: a container, one value, or {pointer, count}.
template <class T>
struct Span {
    T* data = nullptr;
    size_t size = 0;

    Span() = default;
    Span(T* first, size_t count) : data(first), size(count) {}
    Span(T& value) : data(std::addressof(value)), size(1) {}
    template <class C, class = std::enable_if_t<std::is_convertible_v<
                           std::remove_pointer_t<decltype(std::data(std::declval<C&>()))> (*)[], T (*)[]>>>
    Span(C&& container) : data(std::data(container)), size(std::size(container)) {}
};

// `count` elements that start with the number at `first`, `stride` bytes apart, or packed if that is 0.
inline myo_input input(const float* first, size_t count, size_t stride = 0) {
    return {first, count, stride, MYO_FLOAT};
}
inline myo_input input(const double* first, size_t count, size_t stride = 0) {
    return {first, count, stride, MYO_DOUBLE};
}
inline myo_output output(float* first, size_t count, size_t stride = 0) { return {first, count, stride, MYO_FLOAT}; }
inline myo_output output(double* first, size_t count, size_t stride = 0) { return {first, count, stride, MYO_DOUBLE}; }

namespace detail {

// Calls a function, and returns what it writes to its last argument.
template <class T, class Function, class... Arguments>
T result(Function function, Arguments... arguments) {
    T value{};
    check(function(arguments..., &value));
    return value;
}

template <class T, class Function, class... Arguments>
T described(Function function, Arguments... arguments) {
    T value = make<T>();
    check(function(arguments..., &value));
    return value;
}

template <class Function, class... Arguments>
std::string bytes(Function function, Arguments... arguments) {
    auto blob = result<myo_blob>(function, arguments...);
    const std::unique_ptr<myo_blob, void (*)(myo_blob*)> owner(&blob, myo_blob_free);
    return {blob.data, blob.size};
}

template <class T, void (*destroy)(T*)>
class Handle {
public:
    T* get() noexcept { return handle_.get(); }
    const T* get() const noexcept { return handle_.get(); }

protected:
    Handle() = default;
    template <class Function, class... Arguments>
    explicit Handle(Function create, Arguments... arguments) : handle_(result<T*>(create, arguments...)) {}

private:
    struct Destroy {
        void operator()(T* handle) const noexcept { destroy(handle); }
    };
    std::unique_ptr<T, Destroy> handle_;
};

}  // namespace detail

inline void set_allocator(myo_allocate allocate, myo_deallocate deallocate, void* user = nullptr) {
    check(myo_set_allocator(allocate, deallocate, user));
}

class Backend : public detail::Handle<myo_backend, myo_backend_destroy> {
public:
    // The default backend runs on the calling thread.
    Backend() = default;
    explicit Backend(const myo_backend_options& options) : Handle(myo_backend_create, &options) {}

    myo_simd simd() const { return detail::result<myo_simd>(myo_backend_get_simd, get()); }
};

class Scene : public detail::Handle<myo_scene, myo_scene_destroy> {
public:
    Scene() : Handle(myo_scene_create) {}
    static Scene load(const std::string& path) { return Scene(myo_scene_load, path.c_str()); }
    static Scene load(const std::string& path, Span<const char* const> allowed_folders) {
        return Scene(myo_scene_load_allowing, path.c_str(), allowed_folders.data, allowed_folders.size);
    }
    static Scene load_memory(std::string_view bytes, const std::string& name) {
        return Scene(myo_scene_load_memory, bytes.data(), bytes.size(), name.c_str());
    }
    // `target` with the shapes, sliders and weights of `source`. `report` gets JSON.
    static Scene transfer(const Scene& source, const Scene& target, const char* options = nullptr,
                          const char* landmarks = nullptr, std::string* report = nullptr) {
        const auto create = [&](const char* settings, myo_scene** scene) {
            const auto json = detail::bytes(myo_scene_transfer, source.get(), target.get(), settings, landmarks, scene);
            if (report) *report = json;
            return myo_status{MYO_OK};
        };
        return Scene(create, options);
    }
    // With linear skinning and no shapes. `report` gets JSON.
    Scene decompose(size_t joints, size_t influences = 4, std::string* report = nullptr) const {
        const auto create = [&](const char*, myo_scene** scene) {
            const auto json = detail::bytes(myo_scene_decompose, get(), joints, influences, scene);
            if (report) *report = json;
            return myo_status{MYO_OK};
        };
        return Scene(create, "");
    }
    // Returns what the file lacks, as JSON.
    std::string bake(const std::string& path, const char* settings = "{}") const {
        return detail::bytes(myo_scene_bake, get(), path.c_str(), settings);
    }
    void save(const std::string& path) const { check(myo_scene_save(get(), path.c_str())); }
    void save_smpx(size_t mesh, const std::string& path) const {
        check(myo_scene_save_smpx(get(), mesh, path.c_str()));
    }
    std::string save_memory() const { return detail::bytes(myo_scene_save_memory, get()); }
    std::string warnings() const { return detail::result<const char*>(myo_scene_get_warnings, get()); }

    size_t count(myo_kind kind) const { return detail::result<size_t>(myo_scene_count, get(), kind); }
    std::string name(myo_kind kind, size_t index) const {
        return detail::result<const char*>(myo_scene_get_name, get(), kind, index);
    }
    size_t find(myo_kind kind, const std::string& name) const {
        return detail::result<size_t>(myo_scene_find, get(), kind, name.c_str());
    }
    size_t find_shape(size_t mesh, const std::string& name) const {
        return detail::result<size_t>(myo_scene_find_shape, get(), mesh, name.c_str());
    }

    void set_space(double metres_per_unit, myo_axis up) { check(myo_scene_set_space(get(), metres_per_unit, up)); }
    void add_nodes(Span<const myo_node> nodes) { check(myo_scene_add_nodes(get(), nodes.data, nodes.size)); }
    void add_mesh(const myo_mesh& mesh) { check(myo_scene_add_mesh(get(), &mesh)); }
    void add_shapes(size_t mesh, Span<const myo_shape> shapes) {
        check(myo_scene_add_shapes(get(), mesh, shapes.data, shapes.size));
    }
    void set_skin(size_t mesh, const myo_weights& weights, const myo_binding& binding,
                  const myo_skin_options& options = make<myo_skin_options>()) {
        check(myo_scene_set_skin(get(), mesh, &weights, &binding, &options));
    }
    // Returns how many vertices lie on seams.
    size_t make_tangents(size_t mesh) { return detail::result<size_t>(myo_scene_make_tangents, get(), mesh); }
    void split_hard_edges() { check(myo_scene_split_hard_edges(get())); }
    // `vertices` gets an entry for each point.
    void match_vertices(size_t mesh, const myo_input& points, Span<const uint32_t> corners, uint32_t* vertices) const {
        check(myo_scene_match_vertices(get(), mesh, &points, corners.data, corners.size, vertices));
    }
    // Null removes the mesh's mush.
    void set_mush(size_t mesh, const myo_mush_options* options) { check(myo_scene_set_mush(get(), mesh, options)); }
    void add_clip(const myo_clip& clip) { check(myo_scene_add_clip(get(), &clip)); }
    void add_level(const myo_level& level) { check(myo_scene_add_level(get(), &level)); }
    void add_reader(const myo_reader& reader) { check(myo_scene_add_reader(get(), &reader)); }
    void remove_clip(size_t index) { check(myo_scene_remove_clip(get(), index)); }
    void remove_level(size_t index) { check(myo_scene_remove_level(get(), index)); }
    void remove_reader(size_t index) { check(myo_scene_remove_reader(get(), index)); }
    void set_simplex(const std::string& json) { check(myo_scene_set_simplex(get(), json.c_str())); }
    void set_shading(size_t mesh, const std::string& json) { check(myo_scene_set_shading(get(), mesh, json.c_str())); }
    void set_materials(std::string_view glb) { check(myo_scene_set_materials(get(), glb.data(), glb.size())); }
    void set_ik(const std::string& json) { check(myo_scene_set_ik(get(), json.c_str())); }
    void set_drivers(const std::string& json) { check(myo_scene_set_drivers(get(), json.c_str())); }
    std::string drivers() const { return detail::bytes(myo_scene_get_drivers, get()); }
    size_t propose_twists() { return detail::result<size_t>(myo_scene_propose_twists, get()); }
    myo_ik_proposal propose_ik() { return detail::described<myo_ik_proposal>(myo_scene_propose_ik, get()); }
    // The humanoid, as JSON.
    std::string recognise() const { return detail::bytes(myo_scene_recognise, get()); }
    // Returns the report, as JSON.
    std::string retarget(const Scene& motion, size_t clip = 0, const char* map = nullptr,
                         myo_retarget_flags flags = MYO_RETARGET_CLEAN) {
        return detail::bytes(myo_scene_retarget, get(), motion.get(), clip, map, flags);
    }
    // Returns the report, as JSON.
    std::string add_take(const Scene& take, size_t body = MYO_NONE, double offset = 0) {
        return detail::bytes(myo_scene_add_take, get(), take.get(), body, offset);
    }
    // Returns the report, as JSON.
    std::string add_motion(const Scene& motion, const std::string& name, const char* batch = "{}",
                           const char* map = nullptr, myo_retarget_flags flags = MYO_RETARGET_CLEAN) {
        return detail::bytes(myo_scene_add_motion, get(), motion.get(), name.c_str(), map, flags, batch);
    }
    // Returns the notes, as JSON.
    std::string edit_clip(size_t clip, const char* edit) {
        return detail::bytes(myo_scene_edit_clip, get(), clip, edit);
    }
    void rename_clip(size_t clip, const std::string& name, bool replace = false) {
        check(myo_scene_rename_clip(get(), clip, name.c_str(), replace));
    }

    struct Space {
        double metres_per_unit;
        myo_axis up;
    };
    Space space() const {
        Space found{};
        check(myo_scene_get_space(get(), &found.metres_per_unit, &found.up));
        return found;
    }
    myo_node node(size_t index) const { return detail::described<myo_node>(myo_scene_get_node, get(), index); }
    myo_mesh mesh(size_t index) const { return detail::described<myo_mesh>(myo_scene_get_mesh, get(), index); }
    myo_shape shape(size_t mesh, size_t index) const {
        return detail::described<myo_shape>(myo_scene_get_shape, get(), mesh, index);
    }
    struct Skinning {
        myo_weights weights = make<myo_weights>();
        myo_binding binding = make<myo_binding>();
        myo_skin_options options = make<myo_skin_options>();
    };
    // Empty for a mesh without a skin.
    std::optional<Skinning> skin(size_t mesh) const {
        Skinning found;
        const myo_status status = myo_scene_get_skin(get(), mesh, &found.weights, &found.binding, &found.options);
        if (status == MYO_ERROR_NOT_FOUND) return std::nullopt;
        check(status);
        return found;
    }
    // Empty for a mesh without a mush.
    std::optional<myo_mush_options> mush(size_t mesh) const {
        auto found = make<myo_mush_options>();
        const myo_status status = myo_scene_get_mush(get(), mesh, &found);
        if (status == MYO_ERROR_NOT_FOUND) return std::nullopt;
        check(status);
        return found;
    }
    myo_clip clip(size_t index) const { return detail::described<myo_clip>(myo_scene_get_clip, get(), index); }
    myo_level level(size_t index) const { return detail::described<myo_level>(myo_scene_get_level, get(), index); }
    myo_reader reader(size_t index) const { return detail::described<myo_reader>(myo_scene_get_reader, get(), index); }
    std::string simplex() const { return detail::bytes(myo_scene_get_simplex, get()); }
    std::string shading(size_t mesh) const { return detail::bytes(myo_scene_get_shading, get(), mesh); }
    std::string materials() const { return detail::bytes(myo_scene_get_materials, get()); }
    std::string ik() const { return detail::bytes(myo_scene_get_ik, get()); }

private:
    template <class Function, class... Arguments>
    Scene(Function read, const char* first, Arguments... others) : Handle(read, first, others...) {}
};

class Rig : public detail::Handle<myo_rig, myo_rig_destroy> {
public:
    explicit Rig(const Scene& scene) : Handle(myo_rig_create, scene.get()) {}

    std::string warnings() const { return detail::result<const char*>(myo_rig_get_warnings, get()); }
    void reserve(size_t threads) const { check(myo_rig_reserve(get(), threads)); }
    void sample(size_t clip, double time, Span<myo_transform> locals, Span<double> values) const {
        check(myo_rig_sample(get(), clip, time, locals.data, locals.size, values.data, values.size));
    }
};

class Adapter : public detail::Handle<myo_adapter, myo_adapter_destroy> {
public:
    explicit Adapter(const Scene& scene) : Handle(myo_adapter_create, scene.get()) {}

    // Each output has as many entries as its input.
    void to_rig(Span<const myo_gltf_transform> nodes, myo_transform* locals) const {
        check(myo_adapter_to_rig(get(), nodes.data, locals, nodes.size));
    }
    void to_gltf(Span<const myo_transform> locals, myo_gltf_transform* nodes) const {
        check(myo_adapter_to_gltf(get(), locals.data, nodes, locals.size));
    }
    void target_weights(size_t mesh, Span<const double> shapes, Span<double> targets) const {
        check(myo_adapter_get_target_weights(get(), mesh, shapes.data, shapes.size, targets.data, targets.size));
    }
};

class Animation : public detail::Handle<myo_animation, myo_animation_destroy> {
public:
    Animation(const Rig& rig, const Scene& scene, size_t clip,
              const myo_animation_options& options = make<myo_animation_options>())
        : Handle(myo_animation_create, rig.get(), scene.get(), clip, &options) {}

    myo_animation_info info() const { return detail::described<myo_animation_info>(myo_animation_get_info, get()); }
};

class Mask : public detail::Handle<myo_mask, myo_mask_destroy> {
public:
    Mask(const Rig& rig, Span<const float> nodes, Span<const float> sliders = {}, float shapes = 0)
        : Handle(myo_mask_create, rig.get(), nodes.data, nodes.size, sliders.data, sliders.size, shapes) {}
};

inline myo_motion advance(Span<myo_layer> layers, double seconds) {
    return detail::result<myo_motion>(myo_layers_advance, layers.data, layers.size, seconds);
}

inline void play(const Rig& rig, Span<const myo_frame> frames, const Backend& backend = {}) {
    check(myo_play(rig.get(), frames.data, frames.size, backend.get()));
}

class Instance : public detail::Handle<myo_instance, myo_instance_destroy> {
public:
    explicit Instance(const Rig& rig) : Handle(myo_instance_create, rig.get()) {}

    void reset() { check(myo_instance_reset(get())); }
    void set_level(size_t level) { check(myo_instance_set_level(get(), level)); }
    void sample(size_t clip, double time) { check(myo_instance_sample(get(), clip, time)); }
    void set_nodes(size_t first, Span<const myo_transform> locals) {
        check(myo_instance_set_nodes(get(), first, locals.data, locals.size));
    }
    void set_sliders(size_t first, Span<const double> values) {
        check(myo_instance_set_sliders(get(), first, values.data, values.size));
    }
    void set_shape_weights(size_t mesh, size_t first, Span<const double> weights) {
        check(myo_instance_set_shape_weights(get(), mesh, first, weights.data, weights.size));
    }
    void set_skin_options(size_t mesh, const myo_skin_options* options) {
        check(myo_instance_set_skin_options(get(), mesh, options));
    }
    void set_goal(size_t handle, const myo_goal& goal) { check(myo_instance_set_goal(get(), handle, &goal)); }
    void set_ik(const myo_ik_request& request) { check(myo_instance_set_ik(get(), &request)); }

    void evaluate(Span<const myo_outputs> outputs = {}, const Backend& backend = {}) {
        check(myo_instance_evaluate(get(), outputs.data, outputs.size, backend.get()));
    }
    void write(Span<const myo_outputs> outputs, const Backend& backend = {}) {
        check(myo_instance_write(get(), outputs.data, outputs.size, backend.get()));
    }
    void get_nodes(size_t first, Span<myo_transform> locals) {
        check(myo_instance_get_nodes(get(), first, locals.data, locals.size));
    }
    void get_sliders(size_t first, Span<double> values) {
        check(myo_instance_get_sliders(get(), first, values.data, values.size));
    }
    void get_named_outputs(size_t first, Span<double> values) {
        check(myo_instance_get_named_outputs(get(), first, values.data, values.size));
    }
    myo_ik_outcome ik_outcome(Span<myo_residual> residuals = {}) {
        auto outcome = make<myo_ik_outcome>();
        check(myo_instance_get_ik_outcome(get(), &outcome, residuals.data, residuals.size));
        return outcome;
    }
};

inline void evaluate_crowd(Span<myo_instance* const> instances, Span<const myo_outputs> outputs, size_t outputs_each,
                           const Backend& backend = {}) {
    if (outputs.size != instances.size * outputs_each) {
        detail::fail(MYO_ERROR_ARGUMENT, "outputs: there must be outputs_each for every instance");
    }
    check(myo_crowd_evaluate(instances.data, instances.size, outputs.data, outputs_each, backend.get()));
}

class Simplex : public detail::Handle<myo_simplex, myo_simplex_destroy> {
public:
    explicit Simplex(const std::string& json, myo_solve_mode mode = MYO_SOLVE_AS_STORED)
        : Handle(myo_simplex_create, json.c_str(), mode) {}

    struct Counts {
        size_t sliders, shapes;
    };
    Counts counts() const {
        Counts found{};
        check(myo_simplex_get_counts(get(), &found.sliders, &found.shapes));
        return found;
    }
    std::string warnings() const { return detail::result<const char*>(myo_simplex_get_warnings, get()); }
    void solve(Span<const double> sliders, Span<double> weights) const {
        check(myo_simplex_solve(get(), sliders.data, sliders.size, weights.data, weights.size));
    }
};

// Each rotation is 4 numbers, and each axis is 3.
class Interpolator : public detail::Handle<myo_interpolator, myo_interpolator_destroy> {
public:
    Interpolator(myo_measure measure, const double* axes, const double* rests, size_t joint_count, const double* poses,
                 size_t pose_count)
        : Handle(myo_interpolator_create, measure, axes, rests, joint_count, poses, pose_count) {}

    void solve(Span<const double> joints, Span<double> weights) const {
        check(myo_interpolator_solve(get(), joints.data, joints.size / 4, weights.data, weights.size));
    }
};

// Changes the pose-space correctives of a scene, which must outlive it. `turns` has 4 numbers for each node.
class Correctives {
public:
    explicit Correctives(Scene& scene) : scene_(scene.get()) {}

    void extract(Span<const size_t> nodes, const double* turns, size_t mesh, const myo_output& points) const {
        check(myo_corrective_extract(scene_, nodes.data, turns, nodes.size, mesh, &points));
    }
    void add(const std::string& name, Span<const size_t> nodes, const double* turns, size_t mesh,
             const myo_input* sculpt, myo_measure measure = MYO_MEASURE_BOTH) {
        check(myo_corrective_add(scene_, name.c_str(), measure, nodes.data, turns, nodes.size, mesh, sculpt));
    }
    void remove(const std::string& name) { check(myo_corrective_remove(scene_, name.c_str())); }
    void mirror(const std::string& name, const char* new_name = nullptr, size_t axis = 0) {
        check(myo_corrective_mirror(scene_, name.c_str(), new_name, axis));
    }
    // The example poses, as JSON.
    std::string list() const { return detail::bytes(myo_corrective_list, scene_); }

private:
    myo_scene* scene_;
};

class Blendshapes : public detail::Handle<myo_blendshapes, myo_blendshapes_destroy> {
public:
    Blendshapes(Span<const myo_shape> shapes, size_t vertex_count)
        : Handle(myo_blendshapes_create, shapes.data, shapes.size, vertex_count) {}

    void deform(Span<const double> weights, const myo_vertices& vertices, const Backend& backend = {}) const {
        check(myo_blendshapes_deform(get(), weights.data, weights.size, &vertices, backend.get()));
    }
};

// Returns how many shapes it found.
inline size_t shapes_from_frames(const myo_input& frames, size_t frame_count, double tolerance, size_t capacity,
                                 float* deltas, double* weights) {
    size_t found = 0;
    check(myo_shapes_from_frames(&frames, frame_count, tolerance, capacity, deltas, weights, &found));
    return found;
}

class Skeleton : public detail::Handle<myo_skeleton, myo_skeleton_destroy> {
public:
    explicit Skeleton(Span<const myo_node> nodes) : Handle(myo_skeleton_create, nodes.data, nodes.size) {}

    void forward(Span<const myo_transform> locals, const myo_output& world_matrices, myo_layout layout) const {
        check(myo_skeleton_forward(get(), locals.data, locals.size, &world_matrices, layout));
    }
};

class Ik : public detail::Handle<myo_ik, myo_ik_destroy> {
public:
    Ik(const Skeleton& skeleton, const std::string& json) : Handle(myo_ik_create, skeleton.get(), json.c_str()) {}

    myo_ik_outcome solve(const myo_ik_request& request, Span<myo_transform> locals,
                         Span<myo_residual> residuals = {}) const {
        auto outcome = make<myo_ik_outcome>();
        check(myo_ik_solve(get(), &request, locals.data, locals.size, &outcome, residuals.data, residuals.size));
        return outcome;
    }
    // Also says whether the pose has settled.
    std::pair<myo_ik_outcome, bool> drag(const myo_ik_request& request, const myo_goal* previous_goals,
                                         Span<myo_transform> locals, Span<myo_residual> residuals = {}) const {
        auto outcome = make<myo_ik_outcome>();
        const auto is_settled = detail::result<uint32_t>(myo_ik_drag, get(), &request, previous_goals, locals.data,
                                                         locals.size, &outcome, residuals.data, residuals.size);
        return {outcome, is_settled != 0};
    }
    std::string find_contacts(const myo_ik_request& request, Span<const myo_transform> locals) const {
        return detail::bytes(myo_ik_find_contacts, get(), &request, locals.data, locals.size);
    }
};

class Hand : public detail::Handle<myo_hand, myo_hand_destroy> {
public:
    Hand(const Skeleton& skeleton, myo_side side) : Handle(myo_hand_create, skeleton.get(), side) {}

    void track(const double (&landmarks)[21][3], myo_side side, double time, Span<myo_transform> locals) {
        check(myo_hand_track(get(), landmarks[0], side, time, locals.data, locals.size));
    }
};

class Skin : public detail::Handle<myo_skin, myo_skin_destroy> {
public:
    explicit Skin(const myo_weights& weights) : Handle(myo_skin_create, &weights) {}
    Skin(const myo_weights& weights, const myo_input& inverse_binds, myo_layout layout)
        : Handle(myo_skin_create_bound, &weights, &inverse_binds, layout) {}

    void deform(const myo_input& matrices, myo_layout layout, const myo_skin_options& options,
                const myo_vertices& vertices, const Backend& backend = {}) const {
        check(myo_skin_deform(get(), &matrices, layout, &options, &vertices, backend.get()));
    }
    void invert(const myo_input& matrices, myo_layout layout, const myo_skin_options& options, const myo_input& before,
                const myo_input& posed, const myo_output& points) const {
        check(myo_skin_invert(get(), &matrices, layout, &options, &before, &posed, &points));
    }
};

class Mush : public detail::Handle<myo_mush, myo_mush_destroy> {
public:
    explicit Mush(const myo_mesh& mesh, const myo_mush_options& options = make<myo_mush_options>())
        : Handle(myo_mush_create, &mesh, &options) {}

    void deform(const myo_input& shaped, const myo_input& skinned, double envelope, bool mirrored,
                const myo_output& points, const Backend& backend = {}) const {
        check(myo_mush_deform(get(), &shaped, &skinned, envelope, mirrored, &points, backend.get()));
    }
};

class Armature : public detail::Handle<myo_armature, myo_armature_destroy> {
public:
    Armature(const myo_mesh& mesh, const myo_weights& weights, const myo_input& inverse_binds, myo_layout layout,
             Span<const myo_bendy_bone> bendy_bones = {}, const myo_mush_options* mush = nullptr)
        : Handle(myo_armature_create, &mesh, &weights, &inverse_binds, layout, bendy_bones.data, bendy_bones.size,
                 mush) {}

    void deform(const myo_input& matrices, myo_layout layout, const myo_skin_options& options,
                const myo_armature_space& space, const myo_input& shaped, const myo_output& points,
                const Backend& backend = {}) const {
        check(myo_armature_deform(get(), &matrices, layout, &options, &space, &shaped, &points, backend.get()));
    }
    void invert(const myo_input& matrices, myo_layout layout, const myo_skin_options& options,
                const myo_armature_space& space, const myo_input& before, const myo_input& posed,
                const myo_output& points, const Backend& backend = {}) const {
        check(myo_armature_invert(get(), &matrices, layout, &options, &space, &before, &posed, &points, backend.get()));
    }
    void get_weights(const myo_armature_space& space, Span<size_t> ends, Span<myo_influence> influences) const {
        check(myo_armature_get_weights(get(), &space, ends.data, ends.size, influences.data, influences.size));
    }
};

inline void relative_rotation(const double (&joint)[3][4], const double (&reference)[3][4], double (&rotation)[4]) {
    check(myo_relative_rotation(joint[0], reference[0], rotation));
}

inline double read(const myo_reader& reader, const double (&joint)[3][4], const double (&reference)[3][4]) {
    return detail::result<double>(myo_reader_read, &reader, joint[0], reference[0]);
}

// The myo_author_* functions, on a scene that must outlive it. What they report comes back as JSON.
class Author {
public:
    explicit Author(Scene& scene) : scene_(scene.get()) {}

    void add_controller(myo_item item, const std::string& name,
                        const myo_controller& controller = make<myo_controller>()) {
        check(myo_author_add_controller(scene_, item, name.c_str(), &controller));
    }
    void add_key(myo_item item, const std::string& name, double position) {
        check(myo_author_add_key(scene_, item, name.c_str(), position));
    }
    size_t find_or_add_shape(Span<const myo_setting> pose, double tolerance) {
        return detail::result<size_t>(myo_author_find_or_add_shape, scene_, pose.data, pose.size, tolerance);
    }
    void add_group(myo_item item, const std::string& name) { check(myo_author_add_group(scene_, item, name.c_str())); }
    void set_group(myo_item item, const std::string& name, const std::string& group) {
        check(myo_author_set_group(scene_, item, name.c_str(), group.c_str()));
    }
    void rename(myo_item item, const std::string& name, const std::string& new_name) {
        check(myo_author_rename(scene_, item, name.c_str(), new_name.c_str()));
    }
    void set_enabled(myo_item item, const std::string& name, bool enabled) {
        check(myo_author_set_enabled(scene_, item, name.c_str(), enabled));
    }
    void remove(myo_item item, const std::string& name) { check(myo_author_delete(scene_, item, name.c_str())); }
    void set_mode(myo_solve_mode mode, bool keep_sculpts) { check(myo_author_set_mode(scene_, mode, keep_sculpts)); }

    void infer(Span<const char* const> shapes, Span<const char* const> sliders = {}) {
        check(myo_author_infer(scene_, shapes.data, shapes.size, sliders.data, sliders.size));
    }
    std::string adopt_shapes(size_t mesh, Span<const char* const> sliders, bool are_sculpts) {
        return detail::bytes(myo_author_adopt_shapes, scene_, mesh, sliders.data, sliders.size, are_sculpts);
    }
    std::string set_sculpts(size_t mesh, Span<const myo_sculpt> sculpts) {
        return detail::bytes(myo_author_set_sculpts, scene_, mesh, sculpts.data, sculpts.size);
    }
    std::string set_posed_sculpt(size_t mesh, const myo_sculpt& sculpt, Span<const myo_transform> locals,
                                 Span<const double> sliders) {
        return detail::bytes(myo_author_set_posed_sculpt, scene_, mesh, &sculpt, locals.data, locals.size, sliders.data,
                             sliders.size);
    }
    std::string sculpt(size_t mesh, Span<const myo_sculpt> sculpts,
                       const myo_sculpting& options = make<myo_sculpting>()) {
        return detail::bytes(myo_author_sculpt, scene_, mesh, sculpts.data, sculpts.size, &options);
    }
    std::string set_neutral(size_t mesh, const myo_input& points, bool alone = false) {
        return detail::bytes(myo_author_set_neutral, scene_, mesh, &points, alone);
    }

    void add_falloff(const std::string& name, const myo_falloff& falloff) {
        check(myo_author_add_falloff(scene_, name.c_str(), &falloff));
    }
    size_t split() { return detail::result<size_t>(myo_author_split, scene_); }
    void find_symmetry(size_t mesh, size_t axis, Span<uint32_t> opposites) const {
        check(myo_author_find_symmetry(scene_, mesh, axis, opposites.data, opposites.size));
    }
    void mirror(size_t mesh, myo_side from, Span<const uint32_t> opposites) {
        check(myo_author_mirror(scene_, mesh, from, opposites.data, opposites.size));
    }
    std::string mirror_face(myo_side from) { return detail::bytes(myo_author_mirror_face, scene_, from); }
    std::string attach(const Scene& face) { return detail::bytes(myo_author_attach, scene_, face.get()); }

    void get_pose(const std::string& shape, Span<double> sliders) const {
        check(myo_author_get_pose(scene_, shape.c_str(), sliders.data, sliders.size));
    }
    void extract(size_t mesh, Span<const double> sliders, const myo_output& points) const {
        check(myo_author_extract(scene_, mesh, sliders.data, sliders.size, &points));
    }
    struct Distances {
        double distance, worst;
    };
    Distances fit(size_t mesh, const myo_input& points, Span<double> sliders) const {
        Distances left{};
        check(myo_author_fit(scene_, mesh, &points, sliders.data, sliders.size, &left.distance, &left.worst));
        return left;
    }
    std::string findings() const { return detail::bytes(myo_author_check, scene_); }
    std::string audit(size_t take = MYO_NONE, const myo_backend* backend = nullptr) const {
        return detail::bytes(myo_author_audit, scene_, take, backend);
    }
    std::string explain(Span<const double> sliders) const {
        return detail::bytes(myo_author_explain, scene_, sliders.data, sliders.size);
    }

private:
    myo_scene* scene_;
};

}  // namespace myo

#endif
