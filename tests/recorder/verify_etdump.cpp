// Exits 0 if Google's FlatBuffers verifier accepts every file named. The header is made by flatc from
// ExecuTorch's schema.
#include <fstream>
#include <iterator>
#include <vector>

#include "etdump_schema_flatcc_generated.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        std::ifstream file(paths[i], std::ios::binary);
        const std::vector<uint8_t> bytes{std::istreambuf_iterator<char>(file), {}};
        flatbuffers::Verifier verifier(bytes.data(), bytes.size());
        if (!etdump::VerifySizePrefixedETDumpBuffer(verifier)) {
            return 1;
        }
    }
    return 0;
}
