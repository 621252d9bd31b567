package dataset

import (
	"math"
	"strconv"
	"strings"

	"github.com/lento/lento/internal/base/labels"
)

// condition is the value of --where.
type condition struct {
	key, operator, value string
	number               float64 // value, or NaN if it is no number
}

func (s *settings) parseWhere(text string) bool {
	at := strings.IndexAny(text, "=!<>")
	if at < 0 {
		return false
	}
	value := strings.TrimPrefix(text[at+1:], "=")
	c := &condition{key: strings.TrimSpace(text[:at]), operator: text[at : len(text)-len(value)]}
	c.value = strings.TrimSpace(value)
	c.number = keyNumber(c.value)
	if c.operator == "==" {
		c.operator = "="
	}
	s.where = c
	return c.key != "" && c.operator != "!" && (c.operator == "=" || c.operator == "!=" || !math.IsNaN(c.number))
}

// keyNumber returns the number that a label or another key stands for, or NaN.
func keyNumber(key string) float64 {
	switch {
	case strings.EqualFold(key, "true"):
		return 1
	case strings.EqualFold(key, "false"):
		return 0
	case key == "" || key[0] > '9': // spares most words the allocation of an error
		return math.NaN()
	}
	v, err := strconv.ParseFloat(key, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

func (c *condition) holds(key string) bool {
	v := keyNumber(key)
	switch c.operator {
	case "<":
		return v < c.number
	case "<=":
		return v <= c.number
	case ">":
		return v > c.number
	case ">=":
		return v >= c.number
	}
	isTruth := v == c.number && (key[0] > '9' || c.value[0] > '9') // true is 1, and false is 0
	return (isTruth || labels.Same(key, c.value)) == (c.operator == "=")
}

func (c *condition) isEquality() bool { return c.operator == "=" || c.operator == "!=" }
