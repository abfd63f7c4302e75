# `make` builds three firmware images, runs each on QEMU, and reads its trace. So does `make stream`,
# `make fault` or `make etdump` for one of them.
ROOT := $(abspath ../..)
OUT ?= $(ROOT)/build/cortex-m
ETSCOPE ?= $(ROOT)/build/etscope

CC := arm-none-eabi-gcc
CFLAGS := -mcpu=cortex-m4 -mthumb -std=c11 -Os -g -ffunction-sections -fdata-sections \
          -Wall -Wextra -Wconversion -Werror -I$(OUT)
LDFLAGS := -nostartfiles -specs=nano.specs -T board.ld -Wl,--gc-sections
# With -icount, time passes by one nanosecond for each instruction, so every run gives the same trace.
QEMU := qemu-system-arm -M mps2-an386 -icount shift=0 -semihosting -display none -monitor none

.PHONY: all stream fault etdump
.SECONDARY:
.DELETE_ON_ERROR:

all: stream fault etdump

stream: $(OUT)/stream.log | $(ETSCOPE)
	$(ETSCOPE) report $< --by instruction

# The exit status 1 says that explain found the fault.
fault: $(OUT)/fault.log | $(ETSCOPE)
	$(ETSCOPE) explain $<; test $$? = 1

etdump: $(OUT)/etdump.log | $(ETSCOPE)
	$(ETSCOPE) report $(OUT)/device.etdp

$(ROOT)/build/etscope:
	$(MAKE) -C $(ROOT) analyser

$(OUT)/%.log: $(OUT)/%.elf
	cd $(OUT) && $(QEMU) -serial file:$(@F) -kernel $(<F)

$(OUT)/%.elf: %.c $(addprefix $(OUT)/,board.o network.o model.o etscope_record.o) board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.c %.o,$^) -o $@

$(OUT)/%.o: %.c $(wildcard *.h) $(OUT)/etscope_record.c
	$(CC) $(CFLAGS) -c $< -o $@

$(OUT)/etscope_record.o: $(OUT)/etscope_record.c
	$(CC) $(CFLAGS) -ffreestanding -c $< -o $@

# The recorder as two files, the way that firmware with a build system of its own would take it.
$(OUT)/etscope_record.c: $(wildcard $(ROOT)/src/record/* $(ROOT)/include/etscope/*.h) $(ROOT)/tools/bundle.py
	python3 $(ROOT)/tools/bundle.py $(OUT)
