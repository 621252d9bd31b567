package main

import (
	"fmt"
	"strings"
	"testing"
)

const kernelFrame = `.version 8.8
.target sm_90
.address_size 64
.visible .entry probe(
.param .align 8 .b8 probe_param_0[8]
)
.maxntid 32, 1, 1
{
.reg .pred %%p<2>;
.reg .b32 %%r<4>;
.reg .f64 %%fd<4>;
%s;
ret;
}`

func TestWhatIsNotKnownIsAnError(t *testing.T) {
	if err := newProgram().addModule(fmt.Sprintf(kernelFrame, "@%p1 add.s32 %r1, %r2, 7"), 90); err != nil {
		t.Fatal(err)
	}
	for _, statement := range []string{
		"popc.b32 %r1, %r2",
		"add.sat.s32 %r1, %r2, %r3",
		"add.rz.f64 %fd1, %fd2, %fd3",
		"setp.ne.f64 %p1, %fd1, %fd2",
		"add.s32 %r1, %r2, %r3, %r3",
		"add.s32 %r1, %r2",
		"ld.local.u32 %r1, [%r2]",
		"mov.u32 %r1, %laneid",
		"mov.u32 %r9, 1",
		"bar.sync 1",
		".local .align 8 .b8 depot[16]",
	} {
		err := newProgram().addModule(fmt.Sprintf(kernelFrame, statement), 90)
		if err == nil || !strings.Contains(err.Error(), statement) || !strings.Contains(err.Error(), "unknown") {
			t.Errorf("%s: got the error %v", statement, err)
		}
	}
	if err := newProgram().addModule(".const .b8 table[4] = {1, 2, 3, 4};", 90); err == nil {
		t.Error("a table of constants was passed over")
	}
}
