package main

import (
	"slices"
	"testing"
)

// inEpisodes tells for each of so many rows whether it lies in an episode of a run.
func inEpisodes(run object, rows int) []bool {
	inside := make([]bool, rows)
	for _, e := range run["episodes"].([]any) {
		ends := object(e.(map[string]any)).numbers("start", "end")
		for row := int(ends[0]); row <= int(ends[1]); row++ {
			inside[row-1] = true
		}
	}
	return inside
}

// The Skoltech Anomaly Benchmark trains on the first 400 rows of each file, and pools the rest of all files.
func TestSmoothedAlarmsOnSKAB(t *testing.T) {
	t.Parallel()
	const training, anomalyColumn = 400, 8
	var hits, falseAlarms, misses, normal, changes float64
	for _, file := range slices.Concat(shared(t, "skab/valve1/*.csv"), shared(t, "skab/valve2/*.csv"), shared(t, "skab/other/*.csv")) {
		_, model := fit(t, "monitor", []string{file}, "--columns 2-9 --rows 1-400 --smooth 5")
		table := read(t, file)
		alarms := inEpisodes(mustRun(t, "monitor", "run", model, file, "--rows", "401-"), table.RawMatrix().Rows)
		for i := training; i < len(alarms); i++ {
			switch isFault := table.At(i, anomalyColumn) == 1; {
			case isFault && alarms[i]:
				hits++
			case isFault:
				misses++
			case alarms[i]:
				falseAlarms, normal = falseAlarms+1, normal+1
			default:
				normal++
			}
			if alarms[i] != alarms[i-1] {
				changes++
			}
		}
	}
	f1 := 2 * hits / (2*hits + falseAlarms + misses)
	t.Logf("F1 %.3f, %.1f%% false alarms, %v changes", f1, 100*falseAlarms/normal, changes)
	if !(f1 >= 0.78 && falseAlarms/normal <= 0.35 && changes <= 400) {
		t.Error("want an F1 of at least 0.78, with at most 35% false alarms and 400 changes")
	}
}

func TestSmoothedAlarmsOnTennesseeEastman(t *testing.T) {
	t.Parallel()
	const rows, normal = 960, 160
	_, model := fit(t, "monitor", shared(t, "tep/d00.dat"), "--transpose --columns 1-22,42-52 --delays 2 --smooth 5")
	mustRun(t, "monitor", "calibrate", model, shared(t, "tep/d00_te.dat")[0])
	var detected, falseAlarms float64
	faults := []string{"01", "04", "05", "10", "11"}
	for _, fault := range faults {
		for i, isAlarm := range inEpisodes(mustRun(t, "monitor", "run", model, shared(t, "tep/d"+fault+"_te.dat")[0]), rows) {
			if isAlarm && i < normal {
				falseAlarms += 1 / float64(len(faults)*normal)
			} else if isAlarm {
				detected += 1 / float64(len(faults)*(rows-normal))
			}
		}
	}
	t.Logf("%.1f%% detected, %.1f%% false alarms", 100*detected, 100*falseAlarms)
	if detected < 0.9 || falseAlarms >= 0.05 {
		t.Error("want 90% detected, with under 5% false alarms")
	}
}
