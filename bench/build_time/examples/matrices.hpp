#pragma once

#include <eigen3/Eigen/Dense>
