// GoogleMock's matchers and mocks, over containers of the type ITEM.
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

using namespace testing;

struct Store {
    MOCK_METHOD(void, put, (std::string key, std::vector<ITEM> items));
    MOCK_METHOD((std::map<std::string, ITEM>), find, (const std::string &prefix, int limit));
};

TEST(Store, KeepsWhatItIsGiven)
{
    StrictMock<Store> store;
    EXPECT_CALL(store, put(StartsWith("a"), UnorderedElementsAre(Ge(ITEM{}), _))).Times(AtLeast(1));
    EXPECT_CALL(store, find(_, AllOf(Gt(0), Lt(9))))
        .WillOnce(Return(std::map<std::string, ITEM>{}));
    store.put("a", {ITEM{}, ITEM{}});
    EXPECT_THAT(store.find("", 1), Each(Pair(Not(IsEmpty()), AnyOf(Eq(ITEM{}), Gt(ITEM{})))));
}
