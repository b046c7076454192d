// Prints checksums of conversions and arithmetic on 16-bit floats. NVIDIA's headers compute the
// same on the host, so they give the expected output.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstring>

template <typename T> void print_checksums()
{
    unsigned long sums[4] = {};
    auto add = [&](int index, T value) {
        unsigned short bits = 0;
        if (!__hisnan(value))
            std::memcpy(&bits, &value, sizeof bits);
        sums[index] = sums[index] * 31 + bits;
    };
    for (unsigned i = 0; i < 1 << 20; i++) {
        // Every exponent, with fractions at a tie and just beside it.
        const unsigned bits = (i << 12) + i % 3 - 1, scrambled = i * 2654435761u;
        float number;
        T pair[2];
        std::memcpy(&number, &bits, sizeof number);
        std::memcpy(pair, &scrambled, sizeof pair);
        add(0, T(number));
        add(1, T(float(pair[0]) * 1.0000001));
        add(2, pair[0] + pair[1]);
        add(3, pair[0] * pair[1]);
    }
    std::printf("%lx %lx %lx %lx\n", sums[0], sums[1], sums[2], sums[3]);
}

int main()
{
    print_checksums<half>();
    print_checksums<nv_bfloat16>();
}
