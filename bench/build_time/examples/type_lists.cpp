// Finds each type of a few long lists by its place.
#include <utility>

template <int List, int Place> struct Tag {
    static constexpr int place = Place;
};

#ifdef APPLIED
template <int Index, typename... Types> struct TypeAt {
    using type = __type_pack_element<Index, Types...>;
};
#else
template <int Index, typename First, typename... Rest> struct TypeAt {
    using type = typename TypeAt<Index - 1, Rest...>::type;
};
template <typename First, typename... Rest> struct TypeAt<0, First, Rest...> {
    using type = First;
};
#endif

template <int List, int... Places> constexpr int sum(std::integer_sequence<int, Places...>)
{
    return (TypeAt<Places, Tag<List, Places>...>::type::place + ...);
}

static_assert(sum<UNIT>(std::make_integer_sequence<int, 110>{}) +
              sum<UNIT + 100>(std::make_integer_sequence<int, 110>{}));
