package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestSQFAOnTrials(t *testing.T) {
	t.Parallel()
	train, axes := shared(t, "labelled/basicmotions_train.npz"), "--axes=trial,channel,time"
	out, _ := fit(t, "sqfa", train, "--rows 1-20 --filters 1 --restarts 0")
	if !strings.Contains(fmt.Sprint(out["warnings"]), "--axes") {
		t.Errorf("trials that are read as pictures give the warnings %q", out["warnings"])
	}
	out, model := fit(t, "sqfa", train, axes+" --auto --standardize --no-refine --distance hellinger")
	if out.numbers("samples")[0] != 4000 || out["auto"].(map[string]any)["folds"] != 5.0 {
		t.Errorf("the fit gave %v", out)
	}
	scores := mustRun(t, "evaluate", model, shared(t, "labelled/basicmotions_test.npz")[0], axes)
	if trials := object(scores["by_sequence"].(map[string]any)); trials.numbers("accuracy")[0] < 0.9 {
		t.Errorf("whole trials score %v", trials)
	}
}
