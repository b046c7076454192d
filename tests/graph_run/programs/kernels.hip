// What kernels can do. Each case compares them with the same computation on the host.
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <cassert>
#include <cmath>

#include "cases.h"

static int wave_size()
{
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    return device.warpSize;
}

__device__ __noinline__ int number_in_block()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__global__ void number_threads(int *out)
{
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int number = block * blockDim.x * blockDim.y * blockDim.z + number_in_block();
    out[number] += number + 1;
}

CASE(each_thread_of_three_dimensions_runs_once)
{
    const int count = 3 * 4 * 5 * 7 * 3 * 2;
    int *out = zeroed<int>(count);
    number_threads<<<dim3(3, 4, 5), dim3(7, 3, 2)>>>(out);
    auto got = fetched(out, count);
    for (int i = 0; i < count; i++)
        EXPECT(got[i] == i + 1);
}

__global__ void mark_inside(int *out, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[y * 96 + x] += 1;
}

__global__ void mark_unless_skipped(int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 70 && (i & 3) == 2)
        return;
    out[i] += 2;
}

CASE(only_threads_that_pass_a_test_go_on)
{
    int *out = zeroed<int>(96 * 8);
    mark_inside<<<dim3(3, 2), dim3(32, 4)>>>(out, 70, 5);
    mark_unless_skipped<<<24, 32>>>(out);
    auto got = fetched(out, 96 * 8);
    for (int i = 0; i < 96 * 8; i++)
        EXPECT(got[i] == (i % 96 < 70 && i / 96 < 5) + 2 * (i <= 70 || i % 4 != 2));
}

struct Empty {
};
struct alignas(32) Mixed {
    char tag;
    double weight;
    short steps[3];
};

template <typename T, int Scale>
__global__ void mix(bool flag, Empty, Mixed mixed, char small, float4 vector, T *out)
{
    mixed.steps[threadIdx.x] *= Scale;
    out[threadIdx.x] =
        flag + mixed.tag + mixed.weight + mixed.steps[threadIdx.x] + small + vector.w;
}

template <typename Function> __global__ void apply(Function function, double *out)
{
    *out = function(*out);
}

CASE(arguments_of_any_type_arrive)
{
    double *out = zeroed<double>(3), offset = 0.25;
    mix<double, 10>
        <<<1, 3>>>(true, Empty{}, Mixed{2, 0.5, {1, 2, 3}}, -8, make_float4(0, 0, 0, 100), out);
    apply<<<1, 1>>>([=] __device__(double x) { return x + offset; }, out);
    EXPECT(fetched(out, 3) == std::vector<double>{105.75, 115.5, 125.5});
}

__global__ void reverse_and_sum(int *items, int *sums)
{
    __shared__ int tile[200];
    extern __shared__ int partial[];
    int *own = items + blockIdx.x * 200, i = threadIdx.x;
    if (i >= 200)
        return;
    tile[i] = partial[i] = own[i];
    __syncthreads();
    own[i] = tile[199 - i];
    for (int step = 128; step; step /= 2) {
        if (i < step && i + step < 200)
            partial[i] += partial[i + step];
        __syncthreads();
    }
    int odd = __syncthreads_count(i % 2);
    int flags =
        __syncthreads_and(i < 200) + 2 * __syncthreads_or(i == 7) + 4 * __syncthreads_and(i);
    if (!i)
        sums[blockIdx.x] = partial[0] + odd + flags;
}

CASE(blocks_share_memory_and_wait_at_barriers)
{
    std::vector<int> numbers(200 * 9);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = i;
    int *items = zeroed<int>(numbers.size()), *sums = zeroed<int>(9);
    OK(hipMemcpy(items, numbers.data(), numbers.size() * 4, hipMemcpyHostToDevice));
    reverse_and_sum<<<9, 256, 200 * sizeof(int)>>>(items, sums);
    auto got = fetched(items, numbers.size()), totals = fetched(sums, 9);
    for (int i = 0; i < 200 * 9; i++)
        EXPECT(got[i] == i / 200 * 200 + 199 - i % 200);
    for (int block = 0; block < 9; block++)
        EXPECT(totals[block] == block * 200 * 200 + 199 * 100 + 100 + 3);
}

struct Tally {
    int count, most;
    unsigned ring, bits;
    unsigned long long wide;
    float real;
    double precise;
};

__global__ void tally(Tally *all)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&all->count, 1);
    atomicMax(&all->most, i);
    atomicInc(&all->ring, 99);
    atomicOr(&all->bits, 1u << i % 20);
    atomicAdd(&all->wide, 1ull << 33);
    atomicAdd(&all->real, 0.5f);
    atomicAdd(&all->precise, 0.25);
}

CASE(atomics_hold_across_blocks)
{
    Tally *all = zeroed<Tally>(1);
    tally<<<64, 64>>>(all);
    Tally got = fetched(all, 1)[0];
    EXPECT(got.count == 4096 && got.most == 4095 && got.ring == 96 && got.bits == 0xFFFFF);
    EXPECT(got.wide == 4096ull << 33 && got.real == 2048 && got.precise == 1024);
}

__global__ void shuffle(long long (*out)[6])
{
    int i = threadIdx.x, sum = i;
    for (int step = warpSize / 2; step; step /= 2)
        sum += __shfl_xor(sum, step);
    out[i][0] = sum;
    out[i][1] = __shfl_up(i, 3);
    out[i][2] = __shfl_down(i * 0.5, 1, 8) * 2;
    out[i][3] = __ballot(i % 3 == 0);
    out[i][4] = __any(i == 5) + 2 * __all(i < 64);
    out[i][5] = __lane_id();
}

CASE(wavefronts_shuffle_and_vote)
{
    int wave = wave_size();
    auto out = (long long(*)[6])zeroed<long long>(128 * 6);
    shuffle<<<1, 128>>>(out);
    auto got = fetched(*out, 128 * 6);
    for (int i = 0; i < 128; i++) {
        int first = i / wave * wave;
        unsigned long long thirds = 0;
        for (int lane = 0; lane < wave; lane++)
            thirds |= (unsigned long long)((first + lane) % 3 == 0) << lane;
        const long long *row = &got[i * 6];
        EXPECT(row[0] == first * wave + wave * (wave - 1) / 2);
        EXPECT(row[1] == (i - first < 3 ? i : i - 3) && row[2] == (i % 8 == 7 ? i : i + 1));
        EXPECT(row[3] == (long long)thirds && row[4] == !first + 2 * (i < 64) &&
               row[5] == i - first);
    }
    printf("%d\n", wave);
}

__device__ __noinline__ int company()
{
    return __popcll(__ballot(1));
}

__global__ void diverge(int (*out)[5])
{
    int i = threadIdx.x;
    out[i][0] = i < 10 ? company() : i % 2 ? company() : 0;
    out[i][1] = company();
    for (int turn = 0; turn < 4; turn++) {
        out[i][2] += company();
        if (i % 4 == turn)
            continue;
        out[i][3] += company();
    }
    for (int turn = 0; turn < i % 4; turn++)
        out[i][4] += company();
    out[i][4] += 1000 * company();
}

CASE(divergent_lanes_come_together_again)
{
    auto out = (int(*)[5])zeroed<int>(32 * 5);
    diverge<<<1, 32>>>(out);
    auto got = fetched(*out, 32 * 5);
    const int in_uneven_loop[] = {0, 24, 24 + 16, 24 + 16 + 8};
    for (int i = 0; i < 32; i++) {
        const int *row = &got[i * 5];
        EXPECT(row[0] == (i < 10 ? 10 : i % 2 ? 11 : 0) && row[1] == 32);
        EXPECT(row[2] == 4 * 32 && row[3] == 3 * 24 && row[4] == 32000 + in_uneven_loop[i % 4]);
    }
}

__global__ void rotate_in_lockstep(volatile int *cells)
{
    cells[threadIdx.x] = threadIdx.x;
    cells[threadIdx.x] = cells[(threadIdx.x + 1) % 4];
}

CASE(volatile_global_memory_moves_in_lockstep)
{
    int *cells = zeroed<int>(4);
    rotate_in_lockstep<<<1, 4>>>(cells);
    EXPECT(fetched(cells, 4) == std::vector<int>{1, 2, 3, 0});
}

__global__ void sum_in_lockstep(int *out)
{
    __shared__ int cells[32];
    volatile int *shared = cells;
    int i = threadIdx.x;
    shared[i] = i;
    for (int step = 16; step && i < 16; step /= 2)
        shared[i] += shared[i + step];
    if (!i)
        *out = shared[0];
}

CASE(volatile_shared_memory_moves_in_lockstep)
{
    int *out = zeroed<int>(1);
    sum_in_lockstep<<<1, 32>>>(out);
    EXPECT(fetched(out, 1)[0] == 31 * 16);
}

__global__ void swap_in_lockstep(int *out)
{
    __shared__ int cells[32];
    cells[threadIdx.x] = threadIdx.x;
    __threadfence_block();
    out[threadIdx.x] = cells[31 - threadIdx.x];
}

CASE(a_fence_keeps_a_wavefront_in_lockstep)
{
    int *out = zeroed<int>(32);
    swap_in_lockstep<<<1, 32>>>(out);
    EXPECT(fetched(out, 2) == std::vector<int>{31, 30});
}

enum class Sync {
    tile,
    coalesced,
    fence,
    builtin,
    release,
    compiler
};

template <Sync How> __device__ void synchronize()
{
    namespace groups = cooperative_groups;
    if (How == Sync::tile)
        groups::tiled_partition<32>(groups::this_thread_block()).sync();
    if (How == Sync::coalesced)
        groups::coalesced_threads().sync();
    if (How == Sync::fence)
        __threadfence();
    if (How == Sync::builtin)
        __builtin_amdgcn_wave_barrier();
    if (How == Sync::release) {
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
    }
    if (How == Sync::compiler)
        asm volatile("" ::: "memory");
}

template <Sync How> __device__ void sum_tile(int *parts)
{
    parts[threadIdx.x] = 1;
    for (unsigned half = 16; half; half /= 2) {
        synchronize<How>();
        if (threadIdx.x < half)
            parts[threadIdx.x] += parts[threadIdx.x + half];
    }
}

template <Sync How> __global__ void sum_shared_tile(int *out)
{
    __shared__ int parts[32];
    sum_tile<How>(parts);
    out[threadIdx.x] = parts[threadIdx.x];
}

template <Sync How> __global__ void sum_global_tile(int *out)
{
    sum_tile<How>(out);
}

CASE(every_way_to_synchronize_lanes_works)
{
    for (auto kernel : {sum_shared_tile<Sync::tile>, sum_global_tile<Sync::tile>,
                        sum_global_tile<Sync::coalesced>, sum_global_tile<Sync::fence>,
                        sum_global_tile<Sync::builtin>, sum_global_tile<Sync::release>,
                        sum_global_tile<Sync::compiler>}) {
        int *out = zeroed<int>(32);
        kernel<<<1, 32>>>(out);
        EXPECT(fetched(out, 1)[0] == 32);
    }
}

// Each wavefront waits for the one after it.
__global__ void take_turns(int *turn, int *order)
{
    int wave = threadIdx.x / warpSize, place = blockDim.x / warpSize - 1 - wave;
    if (threadIdx.x % warpSize)
        return;
    while (atomicAdd(turn, 0) != place) {
    }
    order[place] = wave;
    atomicAdd(turn, 1);
}

__global__ void count_under_lock(int *lock, int *count)
{
    if (threadIdx.x % warpSize)
        return;
    while (atomicCAS(lock, 0, 1)) {
    }
    __threadfence();
    *count += 1;
    __threadfence();
    atomicExch(lock, 0);
}

CASE(wavefronts_wait_for_each_other_on_atomics)
{
    int *order = zeroed<int>(3), *count = zeroed<int>(1);
    take_turns<<<1, 3 * wave_size()>>>(zeroed<int>(1), order);
    count_under_lock<<<5, 3 * wave_size()>>>(zeroed<int>(1), count);
    EXPECT(fetched(order, 3) == std::vector<int>{2, 1, 0} && fetched(count, 1)[0] == 15);
}

__global__ void convert(float large, float undefined, int *out)
{
    out[0] = __float2int_rn(large);
    out[1] = __float2int_rz(undefined);
    out[2] = __float2uint_rn(-large);
    out[3] = __double2int_rz(-large);
}

CASE(conversions_to_integers_saturate)
{
    int *out = zeroed<int>(4);
    convert<<<1, 1>>>(3e10f, NAN, out);
    EXPECT(fetched(out, 4) == std::vector<int>{INT32_MAX, 0, 0, INT32_MIN});
}

__global__ void move_between_lanes(int (*out)[4])
{
    int i = threadIdx.x;
    out[i][0] = __builtin_amdgcn_update_dpp(-1, i, 0x111, 0xF, 0xF, false);
    out[i][1] = __builtin_amdgcn_ds_swizzle(i, 0x041F);
    out[i][2] = __builtin_amdgcn_ds_permute((i + 1) % 32 * 4, i);
    if (i > 4)
        out[i][3] = __builtin_amdgcn_readfirstlane(i);
}

CASE(the_gpus_own_lane_moves_work)
{
    auto out = (int(*)[4])zeroed<int>(32 * 4);
    move_between_lanes<<<1, 32>>>(out);
    auto got = fetched(*out, 32 * 4);
    for (int i = 0; i < 32; i++) {
        EXPECT(got[i * 4] == (i % 16 ? i - 1 : -1) && got[i * 4 + 1] == (i ^ 1));
        EXPECT(got[i * 4 + 2] == (i + 31) % 32 && got[i * 4 + 3] == (i > 4 ? 5 : 0));
    }
}

__device__ int table[4] = {1, 2, 3, 4};
static __constant__ int factor;
__managed__ int total = 5;

__global__ void use_globals()
{
    table[threadIdx.x] *= factor;
    atomicAdd(&total, table[threadIdx.x]);
}

CASE(globals_are_shared_with_the_host)
{
    int ten = 10, got[2];
    size_t size;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &ten, sizeof ten));
    use_globals<<<1, 4>>>();
    OK(hipMemcpyFromSymbol(got, HIP_SYMBOL(table), sizeof got, 2 * sizeof(int)));
    OK(hipGetSymbolSize(&size, HIP_SYMBOL(table)));
    EXPECT(got[0] == 30 && got[1] == 40 && total == 105 && size == 16);
    EXPECT(table[0] != 10); // the host's shadow variable does not alias it
    OK(hipDeviceReset());
    OK(hipMemcpyFromSymbol(got, HIP_SYMBOL(table), sizeof got));
    EXPECT(got[0] == 1 && got[1] == 2);
}

__device__ int *third = &table[2];

__global__ void use_own_globals(int *out)
{
    static int calls = 100;
    int *const ends[] = {&table[0], &table[3], &table[3]};
    *ends[out[0]] += factor;
    *third += factor;
    out[0] = table[0];
    out[1] = table[2];
    out[2] = ++calls;
    out[3] = ((size_t)&table[3] - (size_t)&table[1]) + (third == table + 2);
    out[4] = atomicAdd(&total, 1);
}

CASE(each_device_has_its_own_variables)
{
    int count, *address, first;
    OK(hipGetDeviceCount(&count));
    std::vector<hipStream_t> streams;
    for (int device = 0; device < count; device++) {
        int own = 10 * (device + 1);
        OK(hipSetDevice(device));
        OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &own, sizeof own));
        streams.push_back(new_stream());
    }
    for (int device = 0; device < count; device++) {
        int own = 10 * (device + 1), *out = zeroed<int>(5);
        use_own_globals<<<1, 1, 0, streams[device]>>>(out); // the stream decides the device
        OK(hipStreamSynchronize(streams[device]));
        EXPECT(fetched(out, 5) == std::vector<int>{1 + own, 3 + own, 101, 9, 5 + device});
    }
    OK(hipDeviceReset());
    for (int device = 0; device < count; device++) {
        OK(hipSetDevice(device));
        OK(hipGetSymbolAddress((void **)&address, HIP_SYMBOL(table)));
        OK(hipMemcpyFromSymbol(&first, HIP_SYMBOL(table), sizeof first));
        EXPECT(first == (device == count - 1 ? 1 : 11 + 10 * device));
        EXPECT(fetched(address, 1)[0] == first);
    }
}

// Python computes what each should be.
// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(sin(x)) X(exp(x)) X(log1p(x)) X(sqrt(x)) X(rsqrt(x)) X(cbrt(x)) X(tanh(x)) X(erf(x))         \
    X(lgamma(x)) X(pow(x, T(2.5))) X(atan2(x, T(2))) X(fma(x, x, x)) X(fmax(x, T(0.5)))            \
    X(sinpi(x)) X(cospi(x)) X(erfinv(x)) X(erfcinv(x)) X(erfcx(x)) X(normcdf(x))                   \
    X(normcdfinv(x)) X(cyl_bessel_i0(x)) X(cyl_bessel_i1(x)) X(ldexp(x, 3)) X(floor(x * 10))
// clang-format on

template <typename T>
__global__ void compute(T x, double *out){
#define STORE(value) *out++ = value;
    FUNCTIONS(STORE)}

CASE(mathematics)
{
    double *out = zeroed<double>(128);
    compute<double><<<1, 1>>>(std::atof(argument), out);
    compute<float><<<1, 1>>>(std::atof(argument), out + 64);
    auto got = fetched(out, 128);
    int i = 0;
#define PRINT(value) printf("%s\t%.17g\t%.17g\n", #value, got[i], got[i + 64]), i++;
    FUNCTIONS(PRINT)
}

__global__ void use_halves(__half a, float tiny, float *out)
{
    __half2 pair = __floats2half2_rn(4, 9);
    out[0] = __half2float(__hfma(a, a, a));
    out[1] = __half2float(__hadd(__float2half(2048), __float2half(1))); // a tie, which goes to even
    out[2] = __high2float(h2sqrt(pair)) + __low2float(__hmul2(pair, pair));
    out[3] = __half2float(hexp2(a + a));
    out[4] = __hisnan(a) + 2 * __hisinf(__float2half(1e6f * __half2float(a)));
    out[5] = __popc(0xF0F0) + __clz(1) + __ffs(8) + __mul24(-3, 5) + (__brev(1) >> 31);
    float cosine;
    sincosf(tiny, out + 6, &cosine);
    out[7] = cosine;
}

CASE(halves_and_bits)
{
    float *out = zeroed<float>(8);
    use_halves<<<1, 1>>>(__float2half(1.5f), 0, out);
    EXPECT(fetched(out, 8) == std::vector<float>{3.75f, 2048, 19, 8, 2, 29, 0, 1});
}

// Later HIPs round through these.
extern "C" __device__ _Float16 __ocml_cvtrtn_f16_f32(float), __ocml_cvtrtp_f16_f32(float);

__global__ void use_instructions(float third, unsigned *ring, float *out)
{
    using Halves = _Float16 __attribute__((ext_vector_type(2)));
    *out++ = amd_mixed_dot(make_char4(1, -2, 3, 4), make_char4(5, 6, 7, 8), 100, false);
    *out++ = amd_mixed_dot(make_ushort2(60000, 60000), make_ushort2(60000, 60000), 0u, true) >> 8;
    *out++ = amd_mixed_dot(0x21, 0xF3, 0, false);
    *out++ = __ockl_fdot2(Halves{1, 2}, Halves{3, 4}, 0.5f, false);
    *out++ = 4096 * (float)__ocml_cvtrtn_f16_f32(third);
    *out++ = 4096 * (float)__ocml_cvtrtp_f16_f32(third);
    *out++ = __half2float(hrcp(__float2half(4))) + __builtin_amdgcn_rcpf(2) + __frsqrt_rn(16);
    *out++ = __low2float(__hisnan2(__floats2half2_rn(NAN, 1))) != 0;
    atomicDec(ring, 7);
    *out++ = atomicDec(ring, 7);
    *out++ = __byte_perm(0x0201, 0x0403, 0x2241) + __usad(3, 10, 1) + __umulhi(1u << 31, 8);
    *out++ = __builtin_amdgcn_workgroup_size_y() + 10 * __builtin_amdgcn_workgroup_id_x();
}

CASE(dot_products_rounding_and_other_instructions)
{
    float *out = zeroed<float>(11);
    use_instructions<<<1, 1>>>(1.f / 3, zeroed<unsigned>(1), out);
    EXPECT(fetched(out, 11) ==
           std::vector<float>{146, 0xFFFFFF, 1, 11.5f, 1365, 1366, 1, 1, 7, 0x0302 + 8 + 4, 1});
}

__global__ void speak(const char *name)
{
    printf("%d|%5.2f|%s|%-4c|%llx|%hhd|%*d|%%|%u %u %u %u %u %u %u %u\n", -(int)threadIdx.x - 1,
           3.14159, "text", *name, 1ull << 40, (signed char)-1, 4, 7, 1, 2, 3, 4, 5, 6, 7, 8);
}

CASE(printing)
{
    char *name = zeroed<char>(1);
    OK(hipMemset(name, 'k', 1));
    speak<<<1, 2>>>(name);
    OK(hipDeviceSynchronize());
}

template <int N> struct Nest {
    Nest<N - 1> inner;
    int own;
};
template <> struct Nest<0> {
    int own;
};

__global__ void read_nest(Nest<200> nest, int *out)
{
    *out = nest.own;
}

CASE(a_deeply_nested_argument_has_its_whole_size)
{
    int *out = zeroed<int>(1);
    Nest<200> nest = {};
    nest.own = 7;
    read_nest<<<1, 1>>>(nest, out);
    EXPECT(fetched(out, 1)[0] == 7);
}

struct Shape {
    __device__ virtual int sides() const = 0;
};
struct Square : Shape {
    __device__ int sides() const override
    {
        return 4 + threadIdx.x;
    }
};

__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void make_shape(Shape **shape)
{
    *shape = new (shape + 1) Square;
}

__global__ void ask_shape(Shape **shape, int *out)
{
    out[threadIdx.x] = fibonacci((*shape)->sides());
}

CASE(virtual_and_recursive_calls)
{
    Shape **shape = zeroed<Shape *>(2);
    int *out = zeroed<int>(3);
    make_shape<<<1, 1>>>(shape);
    ask_shape<<<1, 3>>>(shape, out);
    EXPECT(fetched(out, 3) == std::vector<int>{3, 5, 8});
}

__global__ void spin(long long ticks)
{
    for (long long start = clock64(); clock64() - start < ticks;) {
    }
}

// If the threads really waited one after another, this would take a day.
CASE(the_clock_is_the_devices_own)
{
    int khz;
    float milliseconds;
    hipEvent_t start = new_event(), stop = new_event();
    OK(hipDeviceGetAttribute(&khz, hipDeviceAttributeClockRate, 0));
    OK(hipEventRecord(start));
    spin<<<4, 256>>>(100000ll * khz);
    OK(hipEventRecord(stop));
    OK(hipEventSynchronize(stop));
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    EXPECT(milliseconds >= 100000 && milliseconds < 400000);
}

__global__ void __launch_bounds__(64) bounded()
{
}

CASE(bad_launches_are_errors)
{
    bounded<<<0, 1>>>();
    EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
    spin<<<1, dim3(32, 33)>>>(0);
    EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
    bounded<<<1, 65>>>();
    EXPECT(hipGetLastError() == hipErrorLaunchFailure);
    bounded<<<1, 1, 1 << 20>>>();
    EXPECT(hipGetLastError() == hipErrorInvalidValue);
    EXPECT(hipLaunchKernel((void *)wave_size, 1, 1, nullptr) == hipErrorInvalidDeviceFunction);
}

// --- What is refused

using Accumulator = __attribute__((vector_size(16))) float;

__global__ void multiply_matrices(float *out)
{
#ifdef __gfx90a__
    *out = __builtin_amdgcn_mfma_f32_4x4x1f32(out[0], out[1], Accumulator{}, 0, 0, 0)[0]; // @matrix
#endif
}

__global__ void assemble(float *out)
{
    asm volatile("v_mov_b32 %0, 1.0" : "=v"(*out)); // @assembly
}

__global__ void sample(hipTextureObject_t texture, float *out)
{
    *out = tex2D<float>(texture, 0, 0); // @texture
}

__global__ void insist(float *out)
{
    assert(threadIdx.x != 2 && out); // @assertion
}

__global__ void divide(int *out, int by)
{
    out[threadIdx.x] = 7 / (by - (int)threadIdx.x); // @division
}

__global__ void call(void (*function)())
{
    function(); // @pointer
    __syncthreads();
}

__device__ __noinline__ int descend(volatile int *above, int depth)
{
    volatile int local[64];
    local[depth % 64] = above[0];
    return depth ? descend(local, depth - 1) + local[0] : 0;
}

__global__ void recurse(int *out)
{
    *out = descend(out, 1 << 20);
}

__global__ void wait_for_grid(unsigned absent_block)
{
    if (blockIdx.x != absent_block)
        cooperative_groups::this_grid().sync(); // @grid
}

CASE(refused)
{
    float *out = zeroed<float>(4);
    hipModule_t module;
    unsigned absent_block = 1;
    void *arguments[] = {&absent_block};
    if (!std::strcmp(argument, "matrix"))
        multiply_matrices<<<1, 64>>>(out);
    if (!std::strcmp(argument, "assembly"))
        assemble<<<1, 1>>>(out);
    if (!std::strcmp(argument, "texture"))
        sample<<<1, 1>>>((hipTextureObject_t)zeroed<int>(64), out);
    if (!std::strcmp(argument, "assertion"))
        insist<<<1, 4>>>(out);
    if (!std::strcmp(argument, "division"))
        divide<<<1, 4>>>((int *)out, 2); // @division_launch
    if (!std::strcmp(argument, "pointer"))
        call<<<1, 1>>>(nullptr);
    if (!std::strcmp(argument, "stack"))
        recurse<<<1, 1>>>((int *)out);
    if (!std::strcmp(argument, "grid"))
        wait_for_grid<<<2, 1>>>(2);
    if (!std::strcmp(argument, "absent"))
        OK(hipLaunchCooperativeKernel((void *)wait_for_grid, 3, 1, arguments, 0, nullptr));
    if (!std::strcmp(argument, "host"))
        *(volatile int *)16 = 1;
    if (!std::strcmp(argument, "waiting"))
        OK(hipLaunchHostFunc(nullptr, [](void *) { (void)hipDeviceSynchronize(); }, nullptr));
    if (!std::strcmp(argument, "call"))
        (void)hipModuleLoad(&module, "kernels.co"); // @call
    OK(hipDeviceSynchronize());
}
