package main

import (
	"math"
	"testing"
)

// The last two figures are those of docs/migrating.md.
func TestAccuraciesOnOtherWritersDigits(t *testing.T) {
	t.Parallel()
	train, test := shared(t, "labelled/optdigits.tra"), shared(t, "labelled/optdigits.tes")
	for _, c := range []struct {
		kind, flags string
		want        float64
	}{
		{"sqfa", "--filters 9 --noise 10", 0.944},
		{"sfa", "--graph clustered --pca 35 --expansion qexp --pca-on given", 0.982},
		{"sfa", "--graph clustered --pca 35 --expansion qexp", 0.971},
	} {
		_, model := fit(t, c.kind, train, "--labels last "+c.flags)
		if got := mustRun(t, "evaluate", model, test[0]).numbers("accuracy")[0]; math.Abs(got-c.want) > 0.0005 {
			t.Errorf("%s %s gives an accuracy of %v, want %v", c.kind, c.flags, got, c.want)
		}
	}
}
