// Eigen's dense decompositions, for the type SCALAR. PART picks the group.
#include <complex>

#include <Eigen/Dense>

using Matrix = Eigen::Matrix<SCALAR, Eigen::Dynamic, Eigen::Dynamic>;

Matrix solve(const Matrix &a, const Matrix &b)
{
#if PART == 0
    return a.partialPivLu().solve(b) + a.fullPivLu().solve(b) + a.ldlt().solve(b) +
           a.llt().solve(b);
#elif PART == 1
    return a.householderQr().solve(b) + a.colPivHouseholderQr().solve(b);
#elif PART == 2
    return Eigen::JacobiSVD<Matrix>(a, Eigen::ComputeThinU | Eigen::ComputeThinV).solve(b);
#else
    return Eigen::SelfAdjointEigenSolver<Matrix>(a).operatorSqrt() * b;
#endif
}
