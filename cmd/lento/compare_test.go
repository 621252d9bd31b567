package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// scores returns the numbers under a key of the Gaussian decoder, for each method of a comparison.
func scores(out object, key string) (all []float64) {
	for _, method := range out["methods"].([]any) {
		gaussian, _ := method.(map[string]any)["gaussian"].(map[string]any)
		all = append(all, object(gaussian).numbers(key)...)
	}
	return all
}

func TestSQFABeatsPCAOnPhotographs(t *testing.T) {
	t.Parallel()
	photos, data := shared(t, "photos/*.png"), filepath.Join(t.TempDir(), "eyes.npz")
	generate := []string{"generate", "disparity", "--per-class", "100", "--test-per-class", "50", "-o", data, "--photos"}
	var nll [][]float64
	for _, names := range [][]string{photos, {filepath.Dir(photos[0])}} {
		mustRun(t, slices.Concat(generate, names)...)
		nll = append(nll, scores(mustRun(t, "compare", data, "--methods", "pca,sqfa", "--noise", "0.001"), "nll"))
	}
	if !slices.Equal(nll[0], nll[1]) || nll[0][1] > nll[0][0]-0.4 {
		t.Errorf("PCA and SQFA have the NLLs %v from the files, and %v from their folder", nll[0], nll[1])
	}
}

func TestCompareOnTheEmulator(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", emulator.Dir(t))
	data := filepath.Join(t.TempDir(), "eyes.npz")
	mustRun(t, "generate", "disparity", "--per-class", "20", "--test-per-class", "20", "-o", data)
	args := append([]string{"compare", data}, strings.Fields("--rows 1-60 --columns 12-14,38-39 --filters 2 --noise 0.003")...)
	args = append(args, "--methods", "pca,fa,kpca,gev,gapca", "--kernel-rows", "30", "--backend")
	onGPU := scores(mustRun(t, append(args, "gpu")...), "nll")
	tm.Near(t, "NLL", onGPU, scores(mustRun(t, append(args, "cpu")...), "nll"), 1e-5)
	if len(onGPU) != 5 {
		t.Errorf("only %d methods ran", len(onGPU))
	}
}
