// Matrices and points as Maya lays them out: row vectors, with the translation in the last row.

#pragma once

#include <array>
#include <cmath>
#include <myoform.hpp>
#include <optional>

namespace myomaya {

using Vector = std::array<double, 3>;
using Point = std::array<double, 4>;
using Quaternion = std::array<double, 4>;
using Matrix = std::array<std::array<double, 4>, 4>;

inline constexpr Matrix identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

inline Vector row(const Matrix& matrix, size_t index) { return {matrix[index][0], matrix[index][1], matrix[index][2]}; }

inline double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline double length(const Vector& vector) { return std::sqrt(dot(vector, vector)); }

inline Vector transformed(const Vector& point, const Matrix& matrix) {
    Vector result = row(matrix, 3);
    for (size_t from = 0; from < 3; ++from) {
        for (size_t to = 0; to < 3; ++to) result[to] += point[from] * matrix[from][to];
    }
    return result;
}

// Applies `first`, and then `second`.
inline Matrix product(const Matrix& first, const Matrix& second) {
    Matrix result{};
    for (size_t from = 0; from < 4; ++from) {
        for (size_t via = 0; via < 4; ++via) {
            for (size_t to = 0; to < 4; ++to) result[from][to] += first[from][via] * second[via][to];
        }
    }
    return result;
}

// Inverts an affine matrix.
inline std::optional<Matrix> inverse(const Matrix& matrix) {
    const auto cofactor = [&](size_t i, size_t j) {
        const auto &below = matrix[(i + 1) % 3], &last = matrix[(i + 2) % 3];
        return below[(j + 1) % 3] * last[(j + 2) % 3] - below[(j + 2) % 3] * last[(j + 1) % 3];
    };
    const double determinant = dot(row(matrix, 0), {cofactor(0, 0), cofactor(0, 1), cofactor(0, 2)});
    if (!std::isnormal(determinant)) return std::nullopt;
    Matrix result = identity;
    for (size_t i = 0; i < 3; ++i) {
        for (size_t j = 0; j < 3; ++j) {
            result[i][j] = cofactor(j, i) / determinant;
            result[3][j] -= matrix[3][i] * result[i][j];
        }
    }
    return result;
}

// The same matrix as the library's structs hold it.
struct Rows {
    double values[3][4];

    explicit Rows(const Matrix& matrix) {
        for (size_t i = 0; i < 3; ++i) {
            for (size_t j = 0; j < 4; ++j) values[i][j] = matrix[j][i];
        }
    }
};

inline void store_rotation(const Matrix& matrix, double (&quaternion)[4]) {
    myo::relative_rotation(Rows(matrix).values, Rows(identity).values, quaternion);
}

}  // namespace myomaya
