// Cooperative groups: the grid, a block, tiles, and coalesced groups, with reduce and the scans.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>

#ifdef __CUDACC__
extern "C" {
__device__ unsigned long __cuda_tile_exchange(unsigned size, unsigned long operand, unsigned rank);
__device__ void __ockl_grid_sync();
__device__ int __ockl_grid_is_valid();
}

namespace cooperative_groups
{

// Any group within a block. One of up to 32 threads is a mask of lanes, and a larger one has none.
class thread_group
{
  public:
    __device__ thread_group(unsigned mask, unsigned count, unsigned rank)
        : mask(mask), count(count), rank(rank)
    {
    }
    __device__ unsigned size() const
    {
        return count;
    }
    __device__ unsigned num_threads() const
    {
        return count;
    }
    __device__ unsigned thread_rank() const
    {
        return rank;
    }
    __device__ void sync() const
    {
        if (mask)
            __syncwarp(mask);
        else if (count == blockDim.x * blockDim.y * blockDim.z)
            __syncthreads();
        else
            __cuda_tile_exchange(count, 0, 0);
    }

    unsigned mask, count, rank;
};

class thread_block : public thread_group
{
  public:
    __device__ thread_block()
        : thread_group(0, blockDim.x * blockDim.y * blockDim.z, kernkit_thread_rank())
    {
    }
    static __device__ void sync()
    {
        __syncthreads();
    }
    static __device__ dim3 group_index()
    {
        return blockIdx;
    }
    static __device__ dim3 thread_index()
    {
        return threadIdx;
    }
    static __device__ dim3 dim_threads()
    {
        return blockDim;
    }
    static __device__ dim3 group_dim()
    {
        return blockDim;
    }
};

template <unsigned MaxThreads = 1024> struct block_tile_memory {
};

KERNKIT_DEFINE(thread_block this_thread_block(), thread_block())

template <unsigned MaxThreads>
KERNKIT_DEFINE(thread_block this_thread_block(block_tile_memory<MaxThreads> &), thread_block())

class grid_group
{
    using count_type = unsigned long long;

  public:
    static __device__ dim3 block_index()
    {
        return blockIdx;
    }
    static __device__ dim3 dim_blocks()
    {
        return gridDim;
    }
    static __device__ dim3 group_dim()
    {
        return gridDim;
    }
    static __device__ count_type num_blocks()
    {
        return (count_type)gridDim.x * gridDim.y * gridDim.z;
    }
    static __device__ count_type block_rank()
    {
        return blockIdx.x + gridDim.x * (blockIdx.y + (count_type)gridDim.y * blockIdx.z);
    }
    static __device__ count_type num_threads()
    {
        return num_blocks() * thread_block().size();
    }
    static __device__ count_type size()
    {
        return num_threads();
    }
    static __device__ count_type thread_rank()
    {
        return block_rank() * thread_block().size() + kernkit_thread_rank();
    }
    static __device__ void sync()
    {
        __ockl_grid_sync();
    }
    static __device__ bool is_valid()
    {
        return __ockl_grid_is_valid();
    }
};

KERNKIT_DEFINE(grid_group this_grid(), grid_group())

// The collectives that tiles and coalesced groups share, in terms of the group's own shfl.
template <typename Group> class kernkit_collectives : public thread_group
{
    __device__ const Group &self() const
    {
        return static_cast<const Group &>(*this);
    }

  public:
    using thread_group::thread_group;
    __device__ unsigned meta_group_rank() const
    {
        return group_rank;
    }
    __device__ unsigned meta_group_size() const
    {
        return group_count;
    }
    template <typename T> __device__ T shfl_up(T value, unsigned delta) const
    {
        return self().shfl(value, rank >= delta ? rank - delta : rank);
    }
    template <typename T> __device__ T shfl_down(T value, unsigned delta) const
    {
        return self().shfl(value, delta < count - rank ? rank + delta : rank);
    }
    __device__ int any(int vote) const
    {
        return self().count_votes(vote) != 0;
    }
    __device__ int all(int vote) const
    {
        return self().count_votes(!vote) == 0;
    }

    unsigned group_rank = 0, group_count = 1;
};

class coalesced_group : public kernkit_collectives<coalesced_group>
{
  public:
    __device__ explicit coalesced_group(unsigned lanes)
        : kernkit_collectives(lanes, __popc(lanes), __popc(lanes & ((1u << __ockl_lane_u32()) - 1)))
    {
    }
    __device__ void sync() const
    {
        __syncwarp(mask);
    }
    template <typename T> __device__ T shfl(T value, unsigned source) const
    {
        return kernkit_shuffle(mask, value, __ffs(lanes_from(source % count)) - 1);
    }
    __device__ int count_votes(int vote) const
    {
        return __popc(__ballot_sync(mask, vote));
    }
    __device__ unsigned ballot(int vote) const
    {
        return by_rank(__ballot_sync(mask, vote));
    }
    template <typename T> __device__ unsigned match_any(T value) const
    {
        return by_rank(__match_any_sync(mask, value));
    }
    template <typename T> __device__ unsigned match_all(T value, int &is_same) const
    {
        return by_rank(__match_all_sync(mask, value, &is_same));
    }

    // The lanes whose rank is `first` or higher.
    __device__ unsigned lanes_from(unsigned first) const
    {
        unsigned lanes = mask;
        for (; first; first--)
            lanes &= lanes - 1;
        return lanes;
    }

  private:
    __device__ unsigned by_rank(unsigned lanes) const
    {
        unsigned ranks = 0;
        for (lanes &= mask; lanes; lanes &= lanes - 1)
            ranks |= 1u << __popc(mask & ((lanes & -lanes) - 1));
        return ranks;
    }
};

KERNKIT_DEFINE(coalesced_group coalesced_threads(), coalesced_group(__activemask()))

// The lanes of the calling thread's tile, or none if that is larger than a warp.
KERNKIT_DEFINE(unsigned kernkit_tile_mask(unsigned size),
               size > 32 ? 0 : ~0u >> (32 - size) << (__ockl_lane_u32() & -size))

template <unsigned Size, typename Parent = void> class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public kernkit_collectives<thread_block_tile<Size>>
{
    static_assert(Size && Size <= 512 && !(Size & (Size - 1)),
                  "a tile's size is a power of 2, up to 512");

    __device__ unsigned by_rank(unsigned lanes) const
    {
        static_assert(Size <= 32, "a tile that is larger than a warp has no masks");
        return (lanes & this->mask) >> (__ockl_lane_u32() & -Size);
    }

  public:
    __device__ explicit thread_block_tile(const thread_group &parent)
        : kernkit_collectives<thread_block_tile>(kernkit_tile_mask(Size), Size, parent.rank % Size)
    {
        this->group_rank = parent.rank / Size;
        this->group_count = (parent.count + Size - 1) / Size;
    }
    static constexpr __device__ unsigned size()
    {
        return Size;
    }
    static constexpr __device__ unsigned num_threads()
    {
        return Size;
    }
    __device__ void sync() const
    {
        if (Size <= 32)
            __syncwarp(this->mask);
        else
            __cuda_tile_exchange(Size, 0, 0);
    }
    template <typename T> __device__ T shfl(T value, unsigned source) const
    {
        if (Size <= 32)
            return kernkit_shuffle(this->mask, value, kernkit_lane_at(source, Size));
        return kernkit_by_words(value, [=](unsigned long word) {
            return __cuda_tile_exchange(Size, word, source % Size);
        });
    }
    template <typename T> __device__ T shfl_xor(T value, unsigned bits) const
    {
        return shfl(value, bits < Size ? this->rank ^ bits : this->rank);
    }
    __device__ int count_votes(int vote) const
    {
        if (Size <= 32)
            return __popc(__ballot_sync(this->mask, vote));
        int votes = vote != 0;
        for (unsigned bit = 1; bit < Size; bit *= 2)
            votes += shfl_xor(votes, bit);
        return votes;
    }
    __device__ unsigned ballot(int vote) const
    {
        return by_rank(__ballot_sync(this->mask, vote));
    }
    template <typename T> __device__ unsigned match_any(T value) const
    {
        return by_rank(__match_any_sync(this->mask, value));
    }
    template <typename T> __device__ unsigned match_all(T value, int &is_same) const
    {
        return by_rank(__match_all_sync(this->mask, value, &is_same));
    }
};

template <unsigned Size, typename Parent> class thread_block_tile : public thread_block_tile<Size>
{
  public:
    using thread_block_tile<Size>::thread_block_tile;
};

// --- Partitions

template <unsigned Size, typename Parent>
KERNKIT_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    static_assert(!std::is_same<Parent, coalesced_group>::value, "give the size as an argument");
    return thread_block_tile<Size, Parent>(static_cast<const thread_group &>(parent));
}

KERNKIT_DEFINE(thread_block_tile<1> this_thread(), tiled_partition<1>(thread_block()))

KERNKIT_DEVICE coalesced_group tiled_partition(const thread_group &parent, unsigned size)
{
    if (!size || size > 32 || size & (size - 1))
        __builtin_trap();
    const unsigned first = parent.rank - parent.rank % size;
    const coalesced_group whole(parent.mask);
    coalesced_group tile(parent.mask ? whole.lanes_from(first) & ~whole.lanes_from(first + size)
                                     : kernkit_tile_mask(size));
    tile.group_rank = parent.rank / size;
    tile.group_count = (parent.count + size - 1) / size;
    return tile;
}

template <typename Group, typename Label>
KERNKIT_DEVICE coalesced_group labeled_partition(const Group &parent, Label label)
{
    coalesced_group group(__match_any_sync(parent.mask, label));
    const unsigned leaders = __ballot_sync(parent.mask, group.rank == 0);
    group.group_rank = __popc(leaders & ((group.mask & -group.mask) - 1));
    group.group_count = __popc(leaders);
    return group;
}

template <typename Group>
KERNKIT_DEVICE coalesced_group binary_partition(const Group &parent, bool side)
{
    coalesced_group group = labeled_partition(parent, side);
    group.group_rank = side && group.group_count == 2;
    return group;
}

// --- Operations on any group

template <typename Group>
KERNKIT_DEFINE(void sync(const Group &group), group.sync())

#define KERNKIT_OPERATION(name, combined)                                                          \
    template <typename T> struct name {                                                            \
        __device__ T operator()(T a, T b) const                                                    \
        {                                                                                          \
            return combined;                                                                       \
        }                                                                                          \
    };
KERNKIT_OPERATION(plus, a + b) KERNKIT_OPERATION(less, b < a ? b : a)
    KERNKIT_OPERATION(greater, a < b ? b : a) KERNKIT_OPERATION(bit_and, (a & b))
        KERNKIT_OPERATION(bit_or, a | b) KERNKIT_OPERATION(bit_xor, a ^ b)

            template <typename Group, typename T, typename Operation = plus<T>>
            KERNKIT_DEVICE T inclusive_scan(const Group &group, T value, Operation combine = {})
{
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        const T earlier = group.shfl_up(value, delta);
        if (group.thread_rank() >= delta)
            value = combine(earlier, value);
    }
    return value;
}

template <typename Group, typename T, typename Operation = plus<T>>
KERNKIT_DEVICE T exclusive_scan(const Group &group, T value, Operation combine = {})
{
    const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? earlier : T{};
}

template <typename Group, typename T, typename Operation>
KERNKIT_DEVICE T reduce(const Group &group, T value, Operation combine)
{
    // A block's last tile may lack some of its lanes.
    const unsigned count = group.mask ? __popc(__ballot_sync(group.mask, 1)) : group.size();
    return group.shfl(inclusive_scan(group, value, combine), count - 1);
}

} // namespace cooperative_groups
#endif
