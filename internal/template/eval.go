package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// evaluator works out conditions and policies. Its results are a string, a
// bool, or nil for what cannot be told.
type evaluator struct {
	params               map[string]string
	conditions, mappings map[string]any
	memo                 map[string]any
}

func (e evaluator) condition(name string) any {
	if result, ok := e.memo[name]; ok {
		return result
	}
	e.memo[name] = nil // ends a cycle
	e.memo[name] = e.value(e.conditions[name])
	return e.memo[name]
}

func (e evaluator) value(value any) any {
	switch v := value.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case map[string]any:
		for function, arg := range v {
			if len(v) == 1 {
				return e.call(function, arg)
			}
		}
	}
	return nil
}

func (e evaluator) call(function string, arg any) any {
	switch function {
	case "Condition":
		return e.condition(firstString(arg))
	case "Ref":
		if param, ok := e.params[firstString(arg)]; ok {
			return param
		}
		return nil
	}
	var args []any
	for _, item := range list(arg) {
		args = append(args, e.value(item))
	}
	known := !slices.Contains(args, nil)
	switch {
	case function == "Fn::If" && len(args) == 3:
		if holds, ok := e.condition(firstString(arg)).(bool); ok {
			return map[bool]any{true: args[1], false: args[2]}[holds]
		}
	case function == "Fn::And" || function == "Fn::Or":
		decisive := function == "Fn::Or"
		if slices.Contains(args, any(decisive)) {
			return decisive
		} else if known {
			return !decisive
		}
	case !known:
	case function == "Fn::Equals" && len(args) == 2:
		return equal(fmt.Sprint(args[0]), fmt.Sprint(args[1]))
	case function == "Fn::Not" && len(args) == 1:
		return args[0] == false
	case function == "Fn::FindInMap" && len(args) == 3:
		var entry any = e.mappings
		for _, key := range args {
			entry = object(entry)[fmt.Sprint(key)]
		}
		if object(entry) == nil {
			return e.value(entry)
		}
	}
	return nil
}

// equal is nil where CloudFormation may have compared something else than is
// seen here: its YAML reads True, yes and 1.0 as true and 1, and its API gives
// back every character beyond ASCII as a question mark.
func equal(a, b string) any {
	switch {
	case strings.ContainsAny(a, "?"+lost) && strings.ContainsAny(b, "?"+lost):
		return nil
	case a != b && (meaning(a) == meaning(b) || strings.ContainsAny(a+b, "?"+lost) && utf8.RuneCountInString(a) == utf8.RuneCountInString(b)):
		return nil
	}
	return a == b
}

func meaning(s string) any {
	switch strings.ToLower(s) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	if n, err := strconv.ParseFloat(s, 64); err == nil {
		return n
	}
	return s
}
