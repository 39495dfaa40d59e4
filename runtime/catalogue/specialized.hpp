// What a run-time compiler needs for any entry of the catalogue.
#pragma once

#include <pleat/tensor_operation/catalogue/all.hpp>

#include "tensors.hpp"
