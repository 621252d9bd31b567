package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tm "github.com/lento/lento/internal/test/testmath"
)

func TestANetworkRemembersColour(t *testing.T) {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		picture := image.NewNRGBA(image.Rect(0, 0, 4, 2)) // lower than it has channels
		for k := range picture.Pix {
			picture.Pix[k] = uint8(rng.Uint32())
		}
		var file bytes.Buffer
		tm.Must(t, png.Encode(&file, picture))
		tm.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".png")), file.Bytes(), 0o600))
	}
	model := filepath.Join(t.TempDir(), "model.npz")
	fit := mustRun(t, "hsfa", "fit", dir, "--color", "--network", write(t, "network.txt", "field=all outputs=2"), "-o", model)
	if got := fit.numbers("input"); !slices.Equal(got, []float64{3, 2, 4}) {
		t.Errorf("the channels, height and width are %v", got)
	}
	tm.Near(t, "delta", mustRun(t, "evaluate", model, dir).numbers("delta"), fit.numbers("delta"), 1e-9)
}

func TestAnArrayOfSequenceNumbersIsMentioned(t *testing.T) {
	data, model := shared(t, "labelled/japanesevowels_train.npz")[0], filepath.Join(t.TempDir(), "model.npz")
	for command, want := range map[string]bool{
		"compare --methods pca": true, "compare --methods pca --sequence seq": false,
		"compare --methods pca --test-rows 2001- --rows 1-2000": false,
		"sfa fit": true, "sfa fit --labels y --graph clustered": false,
	} {
		out := mustRun(t, append(strings.Fields(command), data, "-o", model)...)
		if strings.Contains(fmt.Sprint(out["warnings"]), "--sequence seq") != want {
			t.Errorf("%s warns %q", command, out["warnings"])
		}
	}
}
