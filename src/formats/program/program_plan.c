#include "formats/program/program_plan.h"

#include <inttypes.h>

#include "formats/containers/flat_shape.h"

/* The slots and union types of ExecuTorch's program.fbs. */
/* clang-format off */
enum { PLAN_NAME, PLAN_VALUES = 2, PLAN_INPUTS, PLAN_OUTPUTS, PLAN_CHAINS, PLAN_OPERATORS, PLAN_DELEGATES,
       PLAN_ARENA_SIZES };
enum { UNION_TYPE, UNION_TABLE };
enum { TYPE_INT = 2, TYPE_BOOL, TYPE_DOUBLE, TYPE_TENSOR, TYPE_STRING, TYPE_INT_LIST, TYPE_TENSOR_LIST = 10,
       TYPE_OPTIONAL_TENSOR_LIST };
enum { TENSOR_SIZES = 2, TENSOR_DIM_ORDER, TENSOR_DATA = 5, TENSOR_ALLOCATION, TENSOR_DYNAMISM = 8, TENSOR_EXTRA };
enum { EXTRA_INITIAL_SEGMENT, EXTRA_NAME, EXTRA_IS_EXTERNAL };
enum { ALLOCATION_MEMORY, ALLOCATION_OFFSET_LOW, ALLOCATION_OFFSET_HIGH };
enum { CHAIN_INSTRUCTIONS = 2 };
enum { CALL_TARGET, CALL_ARGUMENTS, CALL_SCRATCH };
enum { SCRATCH_ALLOCATION, SCRATCH_SIZE };
enum { JUMP_CONDITION, JUMP_DESTINATION };
enum { OPERATOR_NAME, OPERATOR_OVERLOAD };
enum { DELEGATE_BACKEND, DELEGATE_PAYLOAD };
enum { PAYLOAD_IS_SEGMENT, PAYLOAD_INDEX };
/* clang-format on */

typedef struct reader {
    ets_arena *arena;
    ets_flatbuffer *buffer;
    const ets_program_data *data;
    ets_plan plan;
    size_t value_count;
} reader;

static bool check_index(const reader *in, size_t position, const char *what, int64_t index, size_t count) {
    if ((uint64_t)index >= count) {
        ets_flat_fail(in->buffer, ETS_DAMAGED, position, "it refers to %s %" PRId64 ", but has %zu", what,
                      index, count);
        return false;
    }
    return true;
}

static const char *read_name(const reader *in, ets_flat_table table, uint32_t slot) {
    const char *name = ets_flat_text(in->arena, table, slot);
    if (strlen(name) > ETS_MAX_PROGRAM_NAME) {
        ets_flat_fail(in->buffer, ETS_OVER_LIMIT, table.position, "a name is longer than %d bytes",
                      ETS_MAX_PROGRAM_NAME);
    }
    return name;
}

/* An index of -1 is left out where `is_optional`. */
static ets_indices read_indices(const reader *in, ets_flat_vector stored, bool is_optional) {
    ets_indices indices = {0};
    ETS_RESERVE(in->arena, indices, stored.count);
    for (uint32_t i = 0; i < stored.count; i++) {
        int64_t index = ets_flat_signed_at(stored, i);
        if (!(is_optional && index == -1) &&
            check_index(in, stored.position, "value", index, in->value_count)) {
            ETS_PUSH(in->arena, indices, (uint32_t)index);
        }
    }
    return indices;
}

static void read_place(const reader *in, ets_flat_table allocation, uint32_t *memory_id, uint64_t *offset) {
    if (!allocation.position) {
        return;
    }
    *memory_id = ets_flat_u32(allocation, ALLOCATION_MEMORY);
    *offset = ets_flat_u32(allocation, ALLOCATION_OFFSET_LOW) |
              (uint64_t)ets_flat_u32(allocation, ALLOCATION_OFFSET_HIGH) << 32;
    check_index(in, allocation.position, "arena", *memory_id, in->plan.arena_sizes.count);
}

static const uint8_t *read_dim_order(ets_flat_table tensor, uint32_t rank) {
    ets_bytes order = ets_flat_bytes(tensor, TENSOR_DIM_ORDER);
    for (size_t i = 0; order.size == rank && i < rank; i++) {
        if (order.data[i] != i) {
            return order.data;
        }
    }
    return NULL;
}

/* Gives no bytes if the data is not where the tensor says. That is no fault, since only running the program
 * would need it. */
static ets_bytes find_data(const ets_program_data *data, const ets_plan_value *tensor, uint32_t index,
                           uint64_t initial_segment) {
    ets_subsegments values = data->constants;
    if (tensor->is_initialized) {
        bool exists = initial_segment < data->initial_values.count;
        values = exists ? data->initial_values.items[initial_segment] : (ets_subsegments){0};
    }
    ets_bytes holder = {0};
    uint64_t offset = 0;
    if (index < values.offsets.count) {
        holder = values.segment;
        offset = ets_flat_unsigned_at(values.offsets, index);
    } else if (tensor->is_constant && index < data->inline_constants.count) {
        holder = data->inline_constants.items[index];
    }
    uint64_t size = (uint64_t)ets_shape_bytes(&tensor->shape);
    return size && ets_bytes_hold(holder, offset, size) ? (ets_bytes){holder.data + offset, (size_t)size}
                                                        : (ets_bytes){0};
}

static ets_plan_value read_tensor(const reader *in, ets_flat_table stored) {
    ets_flat_table extra = ets_flat_child(stored, TENSOR_EXTRA);
    ets_plan_value value = {
        .kind = ETS_PLAN_TENSOR,
        .shape = ets_flat_shape(in->arena, stored, TENSOR_SIZES, 4),
        .is_external = ets_flat_u8(extra, EXTRA_IS_EXTERNAL) == 1,
        .name = ets_flat_has(extra, EXTRA_NAME) ? read_name(in, extra, EXTRA_NAME) : NULL,
    };
    value.shape.dynamic = ets_flat_u8(stored, TENSOR_DYNAMISM) != 0;
    read_place(in, ets_flat_child(stored, TENSOR_ALLOCATION), &value.memory_id, &value.memory_offset);
    bool has_data = value.is_external || ets_flat_u32(stored, TENSOR_DATA) > 0;
    value.is_constant = has_data && !value.memory_id;
    value.is_initialized = has_data && value.memory_id;
    value.dim_order = read_dim_order(stored, value.shape.rank);
    if (has_data && !value.is_external) {
        value.data = find_data(in->data, &value, ets_flat_u32(stored, TENSOR_DATA),
                               ets_flat_u64(extra, EXTRA_INITIAL_SEGMENT));
    }
    return value;
}

static ets_plan_value read_value(const reader *in, ets_flat_table holder) {
    ets_flat_table stored = ets_flat_child(holder, UNION_TABLE);
    ets_plan_value value = {.shape.type = ETS_NO_TYPE};
    uint8_t type = ets_flat_u8(holder, UNION_TYPE);
    switch (type) {
    case TYPE_INT:
        value.kind = ETS_PLAN_INT;
        value.integer = (int64_t)ets_flat_u64(stored, 0);
        break;
    case TYPE_BOOL:
        value.kind = ETS_PLAN_BOOL;
        value.integer = ets_flat_u8(stored, 0) != 0;
        break;
    case TYPE_DOUBLE:
        value.kind = ETS_PLAN_DOUBLE;
        value.real = ets_flat_double(stored, 0);
        break;
    case TYPE_TENSOR:
        return read_tensor(in, stored);
    case TYPE_STRING:
        value.kind = ETS_PLAN_STRING;
        value.text = ets_flat_text(in->arena, stored, 0);
        break;
    case TYPE_INT_LIST:
        value.kind = ETS_PLAN_INT_LIST;
        value.items = read_indices(in, ets_flat_scalars(stored, 0, 8), false);
        break;
    case TYPE_TENSOR_LIST:
    case TYPE_OPTIONAL_TENSOR_LIST:
        value.kind = ETS_PLAN_TENSOR_LIST;
        value.items = read_indices(in, ets_flat_scalars(stored, 0, 4), type == TYPE_OPTIONAL_TENSOR_LIST);
        break;
    default:
        break;
    }
    return value;
}

static const char *read_operator(const reader *in, ets_flat_table stored) {
    const char *name = read_name(in, stored, OPERATOR_NAME);
    const char *overload = read_name(in, stored, OPERATOR_OVERLOAD);
    return *overload ? ets_format(in->arena, "%s.%s", name, overload) : name;
}

static ets_plan_delegate read_delegate(const reader *in, ets_flat_table stored,
                                       const ets_program_data *data) {
    ets_plan_delegate delegate = {.backend = read_name(in, stored, DELEGATE_BACKEND)};
    ets_flat_table reference = ets_flat_child(stored, DELEGATE_PAYLOAD);
    bool is_segment = ets_flat_u8(reference, PAYLOAD_IS_SEGMENT) != 0;
    const ets_blobs *payloads = is_segment ? &data->segments : &data->inline_payloads;
    uint32_t index = ets_flat_u32(reference, PAYLOAD_INDEX);
    if (reference.position && check_index(in, reference.position, "payload", index, payloads->count)) {
        delegate.payload = payloads->items[index];
        if (is_segment) {
            data->is_payload[index] = true;
        }
    }
    return delegate;
}

/* Whoever follows an instruction's arguments also walks their lists, so each use of a list is paid for. */
static void pay_for_lists(const reader *in, ets_indices uses, size_t position) {
    for (size_t i = 0; i < uses.count; i++) {
        ets_flat_spend(in->buffer, in->plan.values.items[uses.items[i]].items.count, position);
    }
}

static void read_scratch(const reader *in, ets_flat_vector stored, ets_instruction *instruction) {
    ets_plan_scratch *scratch = ETS_NEW(in->arena, ets_plan_scratch, stored.count);
    for (uint32_t i = 0; i < stored.count; i++) {
        ets_flat_table entry = ets_flat_table_at(stored, i);
        read_place(in, ets_flat_child(entry, SCRATCH_ALLOCATION), &scratch[i].memory_id,
                   &scratch[i].memory_offset);
        scratch[i].size = ets_flat_u64(entry, SCRATCH_SIZE);
    }
    instruction->scratch = scratch;
    instruction->scratch_count = stored.count;
}

static void read_call(const reader *in, ets_flat_table call, ets_instruction *instruction) {
    int32_t target = ets_flat_i32(call, CALL_TARGET, 0);
    instruction->arguments = read_indices(in, ets_flat_scalars(call, CALL_ARGUMENTS, 4), false);
    if (instruction->kind == ETS_INSTRUCTION_KERNEL) {
        if (check_index(in, call.position, "operator", target, in->plan.operators.count)) {
            ets_plan_operator *called = &in->plan.operators.items[target];
            instruction->operator_name = called->name;
            instruction->operator_index = (uint32_t)target;
            instruction->occurrence = called->call_count++;
        }
    } else if (check_index(in, call.position, "delegate", target, in->plan.delegates.count)) {
        instruction->delegate = &in->plan.delegates.items[target];
        read_scratch(in, ets_flat_tables(call, CALL_SCRATCH), instruction);
    }
}

static void read_operand(const reader *in, ets_flat_table call, uint32_t slot, ets_instruction *instruction) {
    int32_t index = ets_flat_i32(call, slot, 0);
    if (check_index(in, call.position, "value", index, in->value_count)) {
        ETS_PUSH(in->arena, instruction->arguments, (uint32_t)index);
    }
}

static ets_instruction read_instruction(const reader *in, ets_flat_table holder, size_t chain_size) {
    uint8_t type = ets_flat_u8(holder, UNION_TYPE); /* Numbered as our kinds are. */
    ets_flat_table call = ets_flat_child(holder, UNION_TABLE);
    ets_instruction instruction = {.kind = type <= ETS_INSTRUCTION_FREE ? type : ETS_INSTRUCTION_UNKNOWN};
    switch (instruction.kind) {
    case ETS_INSTRUCTION_KERNEL:
    case ETS_INSTRUCTION_DELEGATE:
        read_call(in, call, &instruction);
        break;
    case ETS_INSTRUCTION_MOVE:
        read_operand(in, call, 0, &instruction);
        read_operand(in, call, 1, &instruction);
        break;
    case ETS_INSTRUCTION_JUMP:
        read_operand(in, call, JUMP_CONDITION, &instruction);
        instruction.destination = ets_flat_i32(call, JUMP_DESTINATION, 0);
        /* A jump to just past the last instruction ends the chain. */
        check_index(in, call.position, "instruction", instruction.destination, chain_size + 1);
        break;
    case ETS_INSTRUCTION_FREE:
        read_operand(in, call, 0, &instruction);
        break;
    case ETS_INSTRUCTION_UNKNOWN:
        break;
    }
    pay_for_lists(in, instruction.arguments, holder.position);
    return instruction;
}

static void link_values(const ets_plan *plan, const ets_instruction *call) {
    for (size_t i = 0; i < call->arguments.count; i++) {
        ets_indices taken = ets_argument_tensors(plan, &call->arguments.items[i]);
        for (size_t j = 0; j < taken.count; j++) {
            ets_plan_value *value = &plan->values.items[taken.items[j]];
            value->first_reader = value->producer && !value->first_reader ? call : value->first_reader;
        }
    }
    if (call->kind == ETS_INSTRUCTION_KERNEL && call->arguments.count) {
        ets_plan_value *result = &plan->values.items[ETS_LAST(call->arguments)];
        result->producer = result->producer ? result->producer : call;
    }
}

static ets_chain read_chain(const reader *in, ets_flat_table stored) {
    ets_flat_vector instructions = ets_flat_tables(stored, CHAIN_INSTRUCTIONS);
    ets_chain chain = {0};
    ETS_RESERVE(in->arena, chain, instructions.count);
    for (uint32_t i = 0; i < instructions.count; i++) {
        ETS_PUSH(in->arena, chain,
                 read_instruction(in, ets_flat_table_at(instructions, i), instructions.count));
    }
    for (size_t i = 0; i < chain.count && in->buffer->status == ETS_OK; i++) {
        link_values(&in->plan, &chain.items[i]);
    }
    return chain;
}

static void read_arena_sizes(reader *in, ets_flat_vector sizes) {
    if (sizes.count > ETS_MAX_ARENAS + 1) {
        ets_flat_fail(in->buffer, ETS_OVER_LIMIT, sizes.position,
                      "a method has %u arenas, and the most is %d", sizes.count - 1, ETS_MAX_ARENAS);
    }
    for (uint32_t i = 0; i < sizes.count; i++) {
        int64_t size = i == 0 ? 0 : ets_flat_signed_at(sizes, i);
        if (size < 0) {
            ets_flat_fail(in->buffer, ETS_DAMAGED, sizes.position, "arena %u has a negative size", i);
        }
        ETS_PUSH(in->arena, in->plan.arena_sizes, (uint64_t)size);
    }
}

ets_plan ets_read_plan(ets_arena *arena, ets_flat_table stored, const ets_program_data *data) {
    ets_flat_vector values = ets_flat_tables(stored, PLAN_VALUES);
    reader in = {.arena = arena, .buffer = stored.buffer, .data = data, .value_count = values.count};
    ets_plan *plan = &in.plan;
    plan->name = read_name(&in, stored, PLAN_NAME);
    read_arena_sizes(&in, ets_flat_scalars(stored, PLAN_ARENA_SIZES, 8));

    ETS_RESERVE(arena, plan->values, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        ETS_PUSH(arena, plan->values, read_value(&in, ets_flat_table_at(values, i)));
    }
    plan->inputs = read_indices(&in, ets_flat_scalars(stored, PLAN_INPUTS, 4), false);
    plan->outputs = read_indices(&in, ets_flat_scalars(stored, PLAN_OUTPUTS, 4), false);
    for (size_t i = 0; i < plan->inputs.count; i++) {
        plan->values.items[plan->inputs.items[i]].is_input = true;
    }
    pay_for_lists(&in, plan->inputs, stored.position);
    pay_for_lists(&in, plan->outputs, stored.position);

    ets_flat_vector operators = ets_flat_tables(stored, PLAN_OPERATORS);
    for (uint32_t i = 0; i < operators.count; i++) {
        ETS_PUSH(arena, plan->operators,
                 (ets_plan_operator){read_operator(&in, ets_flat_table_at(operators, i))});
    }
    ets_flat_vector delegates = ets_flat_tables(stored, PLAN_DELEGATES);
    for (uint32_t i = 0; i < delegates.count; i++) {
        ETS_PUSH(arena, plan->delegates, read_delegate(&in, ets_flat_table_at(delegates, i), data));
    }
    ets_flat_vector chains = ets_flat_tables(stored, PLAN_CHAINS);
    for (uint32_t i = 0; i < chains.count; i++) {
        ETS_PUSH(arena, plan->chains, read_chain(&in, ets_flat_table_at(chains, i)));
    }
    return in.plan;
}
