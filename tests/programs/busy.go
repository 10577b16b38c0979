// Spends its time in a function that is inlined, on two goroutines and beside the collector.
package main

import "time"

var sink []int

func inner(n int) int {
	return n * n % 1000003 * n % 999983 // multiplies
}

//go:noinline
func outer() int {
	sum := 0
	for i := 0; i < 100000; i++ {
		sum += inner(i + sum) // calls
	}
	sink = make([]int, 50000)
	return sum
}

func work(done chan bool) {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		outer()
	}
	done <- true
}

func main() {
	done := make(chan bool, 2)
	go work(done)
	work(done)
	<-done
	<-done
}
