// A template and an exception, for -finstrument-functions.
#include <algorithm>

namespace shapes {
template <typename T> T twice(T value) { return std::max(value, 2 * value); }
void fail() { throw 1; }
}

int main() {
    try {
        shapes::fail();
    } catch (int) {
    }
    return shapes::twice(0);
}
