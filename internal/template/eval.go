package template

import (
	"fmt"
	"slices"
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
	case bool, float64:
		return fmt.Sprint(v)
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
		return args[0] == args[1]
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
