// Each unit does little with a large header.
#include "matrices.hpp"

template <int Size> double trace_of(const Eigen::Matrix<double, Size, Size> &matrix)
{
    return matrix.trace();
}

template double trace_of(const Eigen::Matrix<double, UNIT + 2, UNIT + 2> &);
