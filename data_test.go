package lento_test

import (
	"testing"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/option"
)

// These options act only on files. To ignore them would fit other rows than the program meant.
func TestRowsInMemoryRefuseOptionsForFiles(t *testing.T) {
	for _, opt := range []dataset.Options{{Missing: "-999"}, {Transpose: true}, {Axes: "channel,time"}, {Target: "value"}} {
		data := lento.Matrices(tm.Drifting(1, 50, 2))
		data.Options = opt
		if _, err := lento.Fit(t.Context(), data, lento.SFA{}, lento.Settings{}); !option.IsInvalid(err) {
			t.Errorf("%+v: got %v", opt, err)
		}
	}
}

func TestNoMatricesAreAnError(t *testing.T) {
	if _, err := lento.Fit(t.Context(), lento.Matrices(), lento.SFA{}, lento.Settings{}); !option.IsInvalid(err) {
		t.Errorf("got %v", err)
	}
}
