// Does what ../minimal.c does, and prints the same numbers.

#include <cstdio>
#include <cstdlib>

#include "rig-bridge/src/lib.rs.h"

int main(int argc, char** argv) {
    if (argc != 9) return std::fputs("usage: embedded RIG.myo SECONDS SLIDER VALUE JOINT X Y Z\n", stderr), 2;
    try {
        auto character = bridge::load(argv[1]);
        character->sample(std::atof(argv[2]));
        character->set_slider(argv[3], std::atof(argv[4]));
        character->set_goal(argv[5], {std::atof(argv[6]), std::atof(argv[7]), std::atof(argv[8])});
        character->evaluate();
        const auto points = character->points(0);
        for (size_t i = 0; i < points.size(); i += 3) {
            std::printf("v %.9g %.9g %.9g\n", points[i], points[i + 1], points[i + 2]);
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
    return 0;
}
