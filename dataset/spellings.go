package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/labels"
)

// spellings collects the different texts of the labels, unless they are too many to be classes.
type spellings struct {
	seen   map[string]bool
	list   []string
	recent table.Recent
}

func (s *spellings) add(keys []string, rows []int) {
	const most = 1 << 12
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	for k := 0; k < len(rows) && len(s.list) < most; k++ {
		label := keys[rows[k]]
		slot := table.Slot(&s.recent, label)
		if *slot != label && !s.seen[label] {
			s.seen[label], s.list = true, append(s.list, label)
		}
		*slot = label
	}
}

// warnings names the first two labels that count as one though their text differs, and the first two that count as
// two though they hardly differ.
func (s *spellings) warnings() (warnings []string) {
	var merged, twins bool
	byID, byLetters := map[labels.ID]string{}, map[labels.ID]string{}
	for _, label := range s.list {
		id, letters := labels.Identify(label), labels.Identify(strings.ToLower(strings.TrimSpace(label)))
		if other, found := byID[id]; found && !merged {
			merged = true
			warnings = append(warnings, fmt.Sprintf("the labels %s and %s are spelled differently, but count as the same; "+
				"if they are not, rename one", strconv.QuoteToASCII(other), strconv.QuoteToASCII(label)))
		} else if other, isTwin := byLetters[letters]; isTwin && !found && !twins && len(label) > 1 { // a and A are two letters
			twins = true
			warnings = append(warnings, fmt.Sprintf("the labels %s and %s differ only in letter case or blanks, and count as two",
				table.Quote(other), table.Quote(label)))
		}
		byID[id], byLetters[letters] = label, label
	}
	return warnings
}
