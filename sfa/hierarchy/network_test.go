package hierarchy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
)

func grey(height, width int) hierarchy.Shape {
	return hierarchy.Shape{Height: height, Width: width, Channels: 1}
}

func outline(t *testing.T, preset string, shape hierarchy.Shape) string {
	n, err := hierarchy.Preset(preset, shape)
	tm.Must(t, err)
	sizes, err := n.Sizes(shape)
	if err != nil {
		return err.Error()
	}
	var layers []string
	for _, s := range sizes {
		layers = append(layers, fmt.Sprintf("%dx%dx%d", s.Grid[0], s.Grid[1], s.Outputs))
	}
	return strings.Join(layers, " ")
}

func TestPresets(t *testing.T) {
	for _, c := range []struct {
		preset string
		shape  hierarchy.Shape
		want   string
	}{
		{"paper", grey(135, 135), "27x27x16 9x9x30 3x3x40 1x1x40"},
		{"pairs", grey(32, 32), "8x8x8 8x4x12 4x4x12 4x2x12 2x2x12 2x1x12 1x1x12"},
		{"pairs", grey(1, 64), "1x4x8 1x2x12 1x1x12"},
		{"overlap", grey(32, 32), "7x7x16 3x3x16 1x1x10"},
		{"paper", grey(128, 140), "layer 1 does not fit: fields of 5 x 5 at a stride of 5 x 5 cannot cover its input of 128 x 140; " +
			"the network fits an input of 135 x 135, and the data is 128 x 140"},
		{"overlap", grey(36, 32), "layer 2 does not fit: fields of 3 x 3 at a stride of 2 x 2 cannot cover its input of 8 x 7; " +
			"the network fits an input of 32 x 32 or 40 x 32, and the data is 36 x 32"},
		{"pairs", grey(28, 28), "the network fits an input of 32 x 32"},
		{"paper", grey(270, 135), "layer 4 is the last, and has 2 x 1 nodes"},
	} {
		if got := outline(t, c.preset, c.shape); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s gives\n%s, want\n%s", c.preset, c.shape, got, c.want)
		}
	}
}

func TestAutoFitsAnyShapeAndReadsBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		size := rapid.IntRange(1, 700)
		shape := hierarchy.Shape{Height: size.Draw(r, "h"), Width: size.Draw(r, "w"), Channels: rapid.IntRange(1, 9).Draw(r, "c")}
		n, _ := hierarchy.Preset("auto", shape)
		sizes, err := n.Sizes(shape)
		if err != nil {
			r.Fatal(err)
		}
		if again, err := parse(t, n.String()).Sizes(shape); err != nil || !reflect.DeepEqual(again, sizes) {
			r.Fatalf("%s reads back as %v, %v", n, again, err)
		}
		for _, s := range sizes {
			if s.Dim > 324 {
				r.Fatalf("a node has %d dimensions", s.Dim)
			}
		}
	})
}

func TestParse(t *testing.T) {
	got := parse(t, "\ufeff# two layers\r\nField=8x6, overlap=2 sfa=4 # the first\r\n\r\nfield = all expansion=QEXP outputs=3 clip=4\r\n")
	if want := "field=8x6 stride=6x4 sfa=4\nfield=all expansion=qexp outputs=3 clip=4\n"; got.String() != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	got = parse(t, "field = 8 x 6,pca= 4\tweights=Shared\nfield=ALL expansion=\"identity + qexp/(2 + r^2)\", outputs =3")
	if want := "field=8x6 pca=4 weights=shared\nfield=all expansion=identity+qexp/(2+r^2) outputs=3\n"; got.String() != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	for text, want := range map[string]string{
		"":                                   "no layers",
		"field=2 pca=1\n\nfeld=2":            `line 3 (layer 2): "feld=2"`,
		"field: 2":                           "a line of key=value",
		"field=all stride=2 pca=1":           "no stride",
		"PK\x03\x04\x00":                     "not plain text",
		"pca=3":                              "needs a field",
		"field=0 pca=3":                      "positive number",
		"field=2x2x2 pca=3":                  "a height and a width",
		"field=2 pca=3 sfa=3":                "both pca and sfa",
		"field=2 pca=3 expansion=qexp":       "needs outputs",
		"field=2 outputs=1 clip=NaN":         "finite",
		"field=2 outputs=1 outputs=2":        "twice",
		"field=2 overlap=2 outputs=1":        "less than the field",
		"field=2 outputs=1 expansion=x":      "unknown expansion",
		"field=2 outputs=1 weights=together": "shared or separate",
	} {
		if _, err := hierarchy.Parse(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestDesignsLieBesideTheNetwork(t *testing.T) {
	dir := t.TempDir()
	for name, pattern := range map[string]string{"a.txt": "x[i]", "B b.txt": "x[i] x[i+1]"} {
		tm.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("lento design 1\nof qexp\n"+pattern), 0o600))
	}
	n, err := hierarchy.Parse("field=all expansion=@a.txt+sexp + @B b.txt outputs=1", dir)
	tm.Must(t, err)
	if got := n[0].Expansion.String(); got != "qexp[0]+sexp+qexp[0:1]" {
		t.Error(got)
	}
}

func TestShapeOf(t *testing.T) {
	for _, c := range []struct {
		axes     []int
		channels hierarchy.Channels
		want     hierarchy.Shape
	}{
		{[]int{9}, "", grey(1, 9)},
		{[]int{4, 9}, "", grey(4, 9)},
		{[]int{1, 4, 9}, "", grey(4, 9)},
		{[]int{4, 9, 3}, "", hierarchy.Shape{Height: 4, Width: 9, Channels: 3}},
		{[]int{3, 4, 9}, "", hierarchy.Shape{Height: 4, Width: 9, Channels: 3, Planar: true}},
		{[]int{3, 4, 9}, "last", hierarchy.Shape{Height: 3, Width: 4, Channels: 9}},
		{[]int{6, 100}, "first", hierarchy.Shape{Height: 1, Width: 100, Channels: 6, Planar: true}},
	} {
		if got, err := hierarchy.ShapeOf(c.axes, c.channels); err != nil || got != c.want {
			t.Errorf("%v %s gave %+v, %v", c.axes, c.channels, got, err)
		}
	}
}
