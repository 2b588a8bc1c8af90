/* Loads, uses and unloads the library 100 times, as a host does with a plugin: reload LIBRARY RIG.myo */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <myoform.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CALL(name, ...) (__extension__(__typeof__(name)*) dlsym(library, #name))(__VA_ARGS__)
#define OK(...) (CALL(__VA_ARGS__) == MYO_OK ? (void)0 : abort())

static char** arguments;
static int most_threads;

static int count_threads(void) {
    int count = 0;
    DIR* tasks = opendir("/proc/self/task");
    for (struct dirent* entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void* load_use_unload(void* unused) {
    void* library = dlopen(arguments[1], RTLD_NOW);
    myo_backend_options options;
    myo_backend* backend;
    myo_scene* scene;
    myo_rig* rig;
    myo_instance* crowd[4];
    OK(myo_backend_options_init, &options, sizeof options);
    options.threads = 3;
    OK(myo_backend_create, &options, &backend);
    OK(myo_scene_load, arguments[2], &scene);
    OK(myo_rig_create, scene, &rig);
    for (int i = 0; i < 4; i++) OK(myo_instance_create, rig, &crowd[i]);
    OK(myo_crowd_evaluate, crowd, 4, NULL, 0, backend);
    if (CALL(myo_instance_set_level, crowd[0], 99) == MYO_OK) abort();
    if (count_threads() > most_threads) most_threads = count_threads();
    for (int i = 0; i < 4; i++) CALL(myo_instance_destroy, crowd[i]);
    CALL(myo_rig_destroy, rig);
    CALL(myo_scene_destroy, scene);
    CALL(myo_backend_destroy, backend);
    if (dlclose(library) != 0) abort();
    return unused;
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    arguments = argv;
    /* First on threads that end after the unloading, which is when a destructor left behind would crash. */
    for (int round = 0; round < 100; round++) {
        pthread_t thread;
        if (round >= 50) {
            load_use_unload(NULL);
        } else if (pthread_create(&thread, NULL, load_use_unload, NULL) != 0 || pthread_join(thread, NULL) != 0) {
            abort();
        }
    }
    /* A thread that has been joined stays listed for a moment. */
    for (int waits = 0; count_threads() > 1 && waits < 200; waits++) usleep(10000);
    printf("at least 4 in use: %d, left: %d\n", most_threads >= 4, count_threads());
    return 0;
}
