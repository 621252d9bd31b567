package ndarray

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"
)

func TestEdgesOfEachType(t *testing.T) {
	for _, c := range []struct {
		t     Type
		raw   string
		value float64
		text  string
	}{
		{Type{Kind: Float, Size: 2, BigEndian: true}, "\x00\x01", 0x1p-24, "5.9604645e-08"},
		{Type{Kind: Float, Size: 2, BigEndian: true}, "\xfb\xff", -65504, "-65504"},
		{Type{Kind: Float, Size: 2}, "\x00\x7c", math.Inf(1), "+Inf"},
		{Type{Kind: Float, Size: 2}, "\x00\x7e", math.NaN(), ""},
		{Type{Kind: Int, Size: 1}, "\x80", -128, "-128"},
		{Type{Kind: Int, Size: 4, BigEndian: true}, "\xff\xff\xff\xfe", -2, "-2"},
		{Type{Kind: Uint, Size: 8}, "\xff\xff\xff\xff\xff\xff\xff\xff", 0x1p64, "18446744073709551615"},
		{Type{Kind: Bool, Size: 1}, "\x01", 1, "True"},
	} {
		got := make([]float64, 3)
		if err := c.t.Read(got, bytes.NewReader(bytes.Repeat([]byte(c.raw), len(got)))); err != nil {
			t.Fatal(err)
		}
		for _, v := range got {
			if v != c.value && (!math.IsNaN(v) || !math.IsNaN(c.value)) {
				t.Errorf("%+v %q: got %v, want %v", c.t, c.raw, v, c.value)
			}
		}
		if text := string(c.t.AppendText(nil, []byte(c.raw))); text != c.text {
			t.Errorf("%+v %q: got %q, want %q", c.t, c.raw, text, c.text)
		}
	}
}

func TestWideningInPlaceKeepsEveryElement(t *testing.T) {
	for n := range 40 {
		var raw []byte
		for i := range n {
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(i)/4))
		}
		got := make([]float64, n)
		if err := (Type{Kind: Float, Size: 4}).Read(got, bytes.NewReader(raw)); err != nil {
			t.Fatal(err)
		}
		for i, v := range got {
			if v != float64(i)/4 {
				t.Fatalf("element %d of %d is %v", i, n, v)
			}
		}
	}
}
