/* Each field of a row is predicted from earlier rows of the same event class. Only mispredicted fields and
 * the times are stored, in adaptive Rice codes. Each code_ function both encodes and decodes, depending on
 * the constant `decoding`, so the two directions cannot diverge. */
#include "darshan-log/trace/block.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/wrapping-add.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { ESCAPE_LENGTH = 12, PREDICTOR_COUNT = 256, FILE_SLOT_COUNT = 2 * DLOG_BLOCK_ROWS };
enum { MISPREDICTED_CLASS = 1, MISPREDICTED_FILE = 2, MISPREDICTED_SIZE = 4, MISPREDICTED_OFFSET = 8 };

struct value_model {
    /* moving averages, times 256, of the bit length of the values and of their differences from the
     * prediction */
    int32_t mean_length, mean_delta_length;
    uint32_t value_count;
    int64_t unit;   /* for sizes and offsets: the greatest common divisor of the values so far */
    int64_t center; /* for times: the prediction of the next value */
};

/* The prediction state of all rows with the same `kind` and `error`. */
struct event_class {
    uint32_t kind, error;
    uint16_t next_class;          /* the class that followed this one most recently */
    uint16_t mispredicted_fields; /* the MISPREDICTED_ bits of that following row */
    int32_t file_step;
    int64_t size, gap, first_offset;
    struct value_model sizes, offsets, idle_times, durations;
};

/* Predicts the offset and size of the next row of one event class on one file. */
struct predictor {
    int64_t end, gap, size;
};

struct dlog_coder {
    uint32_t class_count, file_count;
    uint32_t predictor_tags[PREDICTOR_COUNT];
    struct predictor predictors[PREDICTOR_COUNT];
    uint16_t file_slots[FILE_SLOT_COUNT];
    uint64_t files[DLOG_BLOCK_ROWS];
    struct event_class classes[DLOG_BLOCK_ROWS + 1];
};

const size_t dlog_coder_size = sizeof(struct dlog_coder);

/* A bit stream, least significant bit first. The encoder stores 8 bytes at a time, so `data` needs 8 spare
 * bytes. */
struct bit_stream {
    char *data;
    size_t position; /* offset in `data`: in bits when decoding, in bytes when encoding */
    size_t size;     /* size of `data` in bytes */
    uint64_t pending;
    unsigned pending_count;
};

ALWAYS_INLINE int get_bit_length(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1) - !value;
}

ALWAYS_INLINE uint64_t encode_zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

ALWAYS_INLINE uint64_t decode_zigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* Returns at least the next 56 bits. Bits beyond the end of the stream are 0. */
ALWAYS_INLINE uint64_t peek_bits(const struct bit_stream *bits)
{
    uint64_t word = 0;
    size_t byte = bits->position / 8;
    if (__builtin_expect(byte + sizeof word <= bits->size, 1))
        memcpy(&word, bits->data + byte, sizeof word);
    else
        for (size_t i = bits->size; i-- > byte;)
            word = word << 8 | (uint8_t)bits->data[i];
    return word >> bits->position % 8;
}

/* Writes `value` in `count` bits, or reads `count` bits, and returns the value. `count` is at most 56. */
ALWAYS_INLINE uint64_t code_bits(struct bit_stream *bits, bool decoding, uint64_t value, unsigned count)
{
    if (decoding) {
        value = peek_bits(bits) & (((uint64_t)1 << count) - 1);
        bits->position += count;
        return value;
    }
    bits->pending |= value << bits->pending_count;
    bits->pending_count += count;
    memcpy(bits->data + bits->position, &bits->pending, sizeof bits->pending);
    bits->position += bits->pending_count / 8;
    bits->pending >>= bits->pending_count & 56;
    bits->pending_count %= 8;
    return value;
}

ALWAYS_INLINE uint64_t code_raw_value(struct bit_stream *bits, bool decoding, uint64_t value)
{
    value = encode_zigzag(value);
    unsigned length = code_bits(bits, decoding, get_bit_length(value), 7),
             low_length = length < 32 ? length : 32;
    uint64_t low_bits = code_bits(bits, decoding, (uint32_t)value, low_length);
    return decode_zigzag(
        low_bits | code_bits(bits, decoding, value >> 32, length < 64 ? length - low_length : 32) << 32);
}

ALWAYS_INLINE int get_rice_parameter(int32_t length)
{
    enum { MAX_PARAMETER = 56 - ESCAPE_LENGTH };
    return length + 48 < MAX_PARAMETER << 8 ? (length + 48) >> 8 : MAX_PARAMETER;
}

static int64_t compute_gcd(int64_t unit, int64_t value)
{
    while (value > 0) {
        int64_t remainder = unit % value;
        unit = value;
        value = remainder;
    }
    return unit;
}

ALWAYS_INLINE int64_t code_number(struct bit_stream *bits, bool decoding, struct value_model *model,
                                  int64_t value, int64_t prediction, bool has_unit)
{
    bool use_delta = model->mean_delta_length < model->mean_length, escaped = true;
    int rice_parameter = get_rice_parameter(use_delta ? model->mean_delta_length : model->mean_length);
    int64_t unit = has_unit ? model->unit ?: 1 : 1;
    uint64_t scaled_value = value / unit, scaled_prediction = prediction / unit;
    if (model->value_count && decoding) {
        uint64_t word = peek_bits(bits);
        unsigned quotient = __builtin_ctzll(word | 1 << ESCAPE_LENGTH);
        uint64_t code = (uint64_t)quotient << rice_parameter |
                        (word >> (quotient + 1) & (((uint64_t)1 << rice_parameter) - 1));
        escaped = quotient == ESCAPE_LENGTH;
        bits->position += escaped ? ESCAPE_LENGTH : quotient + 1 + rice_parameter;
        scaled_value = use_delta ? scaled_prediction + decode_zigzag(code) : code;
        value = (int64_t)(scaled_value * unit);
    } else if (model->value_count) {
        uint64_t code = use_delta ? encode_zigzag(scaled_value - scaled_prediction) : scaled_value,
                 quotient = code >> rice_parameter;
        escaped = quotient >= ESCAPE_LENGTH || value % unit;
        if (escaped)
            code_bits(bits, false, 0, ESCAPE_LENGTH);
        else
            code_bits(bits, false, ((code - (quotient << rice_parameter)) << 1 | 1) << quotient,
                      quotient + 1 + rice_parameter);
    }
    if (__builtin_expect(escaped, 0)) {
        value = (int64_t)code_raw_value(bits, decoding, value);
        if (has_unit)
            unit = (model->unit = compute_gcd(model->unit, value)) ?: 1;
        scaled_value = value / unit;
        scaled_prediction = prediction / unit;
    }
    /* The averages adapt quickly to the first 16 values, and with weight 1/16 after that. */
    int decay_shift = model->value_count < 16 ? get_bit_length(model->value_count >> 1) : 4;
    model->value_count++;
    model->mean_length +=
        ((get_bit_length(encode_zigzag(scaled_value) >> 1) << 8) - model->mean_length) >> decay_shift;
    model->mean_delta_length +=
        ((get_bit_length(encode_zigzag(scaled_value - scaled_prediction)) << 8) - model->mean_delta_length) >>
        decay_shift;
    return value;
}

/* Each update of `center` is limited to a multiple of the typical prediction error, so that one outlier does
 * not degrade the following predictions. */
ALWAYS_INLINE int64_t code_time(struct bit_stream *bits, bool decoding, struct value_model *model,
                                int64_t value)
{
    value = code_number(bits, decoding, model, value, model->center, false);
    int64_t max_step = (int64_t)4 << get_rice_parameter(model->mean_delta_length);
    int64_t step = dlog_add_with_wraparound(value, -(uint64_t)model->center);
    step = step > max_step ? max_step : MAX(step, -max_step);
    model->center = model->value_count <= 2 ? value : dlog_add_with_wraparound(model->center, step / 4);
    return value;
}

/* Returns the index of the row's event class, or `class_count` if the class is new. */
static uint32_t find_event_class(const struct dlog_coder *coder, const struct dlog_row *row)
{
    uint32_t i = 0;
    while (i < coder->class_count &&
           (coder->classes[i].kind != row->kind || coder->classes[i].error != (uint32_t)row->error))
        i++;
    return i;
}

/* Returns the index of the record id `file`, or `file_count` if it is new, in which case its slot is
 * reserved. */
static uint32_t find_file(struct dlog_coder *coder, uint64_t file)
{
    size_t slot = file * 0x9E3779B97F4A7C15U >> 32;
    for (; coder->file_slots[slot %= FILE_SLOT_COUNT]; slot++)
        if (coder->files[coder->file_slots[slot] - 1] == file)
            return coder->file_slots[slot] - 1;
    coder->file_slots[slot] = coder->file_count + 1;
    return coder->file_count;
}

ALWAYS_INLINE void add_event_class(struct dlog_coder *coder, uint32_t kind, uint32_t error)
{
    coder->classes[coder->class_count] =
        (struct event_class){kind, error, coder->class_count, .first_offset = -1};
    coder->class_count++;
}

ALWAYS_INLINE struct predictor *get_predictor(struct dlog_coder *coder, uint32_t class_index, uint32_t file,
                                              bool *is_new_predictor)
{
    const struct event_class *event_class = &coder->classes[class_index];
    uint32_t slot = (file + 37 * class_index) % PREDICTOR_COUNT, tag = (file << 12 | class_index) + 1;
    if ((*is_new_predictor = coder->predictor_tags[slot] != tag)) {
        coder->predictor_tags[slot] = tag;
        coder->predictors[slot] = (struct predictor){
            dlog_add_with_wraparound(event_class->first_offset, -(uint64_t)event_class->gap),
            event_class->gap, event_class->size};
    }
    return &coder->predictors[slot];
}

struct cursor {
    struct event_class *event_class;
    uint32_t file;
};

/* A row begins with the bits that say which fields are mispredicted, so the encoder evaluates all predictions
 * before it writes any field. Returns false if the decoder finds an index out of range. */
ALWAYS_INLINE bool code_row(struct dlog_coder *coder, struct bit_stream *bits, bool decoding,
                            struct cursor *cursor, struct dlog_row *row)
{
    struct event_class *previous_class = cursor->event_class;
    uint32_t class_index = previous_class->next_class, file = 0, mispredicted_fields = 0,
             class_count = coder->class_count;
    struct predictor *predictor = NULL;
    bool is_new_predictor = false;
    if (!decoding) {
        const struct event_class *predicted_class = &coder->classes[class_index];
        if (!class_count || predicted_class->kind != row->kind ||
            predicted_class->error != (uint32_t)row->error) {
            mispredicted_fields = MISPREDICTED_CLASS;
            if ((class_index = find_event_class(coder, row)) == class_count)
                add_event_class(coder, row->kind, row->error);
        }
        file = coder->file_count && coder->files[cursor->file] == row->file ? cursor->file
                                                                            : find_file(coder, row->file);
        predictor = get_predictor(coder, class_index, file, &is_new_predictor);
        mispredicted_fields |=
            (file != cursor->file + coder->classes[class_index].file_step) * MISPREDICTED_FILE |
            (row->size != predictor->size) * MISPREDICTED_SIZE |
            (row->offset != dlog_add_with_wraparound(predictor->end, predictor->gap)) * MISPREDICTED_OFFSET;
    }
    if (code_bits(bits, decoding, mispredicted_fields != previous_class->mispredicted_fields, 1))
        previous_class->mispredicted_fields = code_bits(bits, decoding, mispredicted_fields, 4);
    mispredicted_fields = previous_class->mispredicted_fields;
    if (mispredicted_fields & MISPREDICTED_CLASS) {
        previous_class->next_class = class_index =
            code_bits(bits, decoding, class_index, get_bit_length(class_count));
        if (class_index == class_count) {
            uint32_t kind = code_raw_value(bits, decoding, row->kind),
                     error = code_raw_value(bits, decoding, row->error);
            if (decoding)
                add_event_class(coder, kind, error);
        }
    }
    if (class_index >= coder->class_count)
        return false;
    struct event_class *event_class = &coder->classes[class_index];
    if (mispredicted_fields & MISPREDICTED_FILE)
        event_class->file_step =
            (int32_t)(code_bits(bits, decoding, file, get_bit_length(coder->file_count)) - cursor->file);
    if ((file = cursor->file + event_class->file_step) > coder->file_count)
        return false;
    if (file == coder->file_count)
        coder->files[coder->file_count++] = code_raw_value(bits, decoding, row->file);
    if (decoding)
        predictor = get_predictor(coder, class_index, file, &is_new_predictor);

    int64_t offset = dlog_add_with_wraparound(predictor->end, predictor->gap);
    if (mispredicted_fields & MISPREDICTED_SIZE)
        event_class->size = predictor->size =
            code_number(bits, decoding, &event_class->sizes, row->size, predictor->size, true);
    if (mispredicted_fields & MISPREDICTED_OFFSET) {
        offset = code_number(bits, decoding, &event_class->offsets, row->offset, predictor->end, true);
        if (is_new_predictor)
            event_class->first_offset = offset;
        else
            event_class->gap = predictor->gap = dlog_add_with_wraparound(offset, -(uint64_t)predictor->end);
    }
    predictor->end = dlog_add_with_wraparound(offset, predictor->size);
    int64_t idle_time = code_time(bits, decoding, &event_class->idle_times, row->idle_time);
    int64_t duration = code_time(bits, decoding, &event_class->durations, row->duration);
    if (decoding)
        *row = (struct dlog_row){
            coder->files[file],         offset, predictor->size, {idle_time}, {duration}, event_class->kind,
            (int32_t)event_class->error};
    *cursor = (struct cursor){event_class, file};
    return true;
}

/* The extra last element of `classes` acts as the class that precedes the first row. */
static struct cursor begin_block(struct dlog_coder *coder)
{
    coder->class_count = coder->file_count = 0;
    memset(coder->predictor_tags, 0, sizeof coder->predictor_tags);
    coder->classes[DLOG_BLOCK_ROWS] = (struct event_class){0};
    return (struct cursor){&coder->classes[DLOG_BLOCK_ROWS]};
}

size_t dlog_encode_block(struct dlog_coder *coder, uint32_t thread, const struct dlog_row *rows,
                         size_t row_count, char *output)
{
    struct cursor cursor = begin_block(coder);
    struct bit_stream bits = {output + sizeof(struct dlog_item)};
    memset(coder->file_slots, 0, sizeof coder->file_slots);
    for (size_t i = 0; i < row_count; i++) {
        struct dlog_row row = rows[i];
        code_row(coder, &bits, false, &cursor, &row);
    }
    code_bits(&bits, false, 0, 7);
    struct dlog_item item = {bits.position, DLOG_BLOCK_ITEM, row_count, thread};
    memcpy(output, &item, sizeof item);
    return sizeof item + item.size;
}

bool dlog_decode_block(struct dlog_coder *coder, const struct dlog_item *item, const char *content,
                       struct dlog_row *rows)
{
    struct cursor cursor = begin_block(coder);
    struct bit_stream bits = {(char *)content, .size = item->size};
    if (item->count > DLOG_BLOCK_ROWS)
        return false;
    for (size_t i = 0; i < item->count; i++) {
        struct dlog_row row = {0};
        if (!code_row(coder, &bits, true, &cursor, &row))
            return false;
        rows[i] = row;
    }
    return (bits.position + 7) / 8 == item->size;
}
