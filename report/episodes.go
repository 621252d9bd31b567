package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/sfa/monitor"
)

// EpisodeTable lists the episodes of a monitor's run in their order. Of more than most, it keeps the longest.
func EpisodeTable(s *monitor.Summary, most int) Table {
	t, episodes := Table{Title: "Episodes", Header: []string{"start", "end"}}, slices.Clone(s.Episodes)
	if len(episodes) > most {
		slices.SortStableFunc(episodes, func(a, b monitor.Episode) int { return (b.End - b.Start) - (a.End - a.Start) })
		episodes = episodes[:max(most, 0)]
		slices.SortFunc(episodes, func(a, b monitor.Episode) int { return a.Start - b.Start })
		t.Title = fmt.Sprintf("The %d longest of %d episodes", len(episodes), s.EpisodeCount)
	}
	hasTimes := slices.ContainsFunc(episodes, func(e monitor.Episode) bool { return e.StartTime != "" })
	if hasTimes {
		t.Header = append(t.Header, "from", "to")
	}
	t.Header = append(t.Header, "alarms", "variables")
	for _, e := range episodes {
		row := []string{fmt.Sprint(e.Start), fmt.Sprint(e.End)}
		if hasTimes {
			row = append(row, e.StartTime, e.EndTime)
		}
		variables := each(e.Contributions, func(c monitor.Contribution) string {
			return fmt.Sprintf("%s (%.0f%%)", s.Names[c.Input], 100*c.Value)
		})
		t.addRow(append(row, strings.Join(e.Kinds(), " "), cmp.Or(strings.Join(variables, ", "), "-"))...)
	}
	return t
}
