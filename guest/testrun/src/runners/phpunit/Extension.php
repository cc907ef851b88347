<?php

declare(strict_types=1);

namespace Probate;

use PHPUnit\Framework\TestResult;
use PHPUnit\Runner\AfterLastTestHook;
use PHPUnit\Runner\BeforeFirstTestHook;
use PHPUnit\Runner\BeforeTestHook;
use PHPUnit\TextUI\TestRunner;

/**
 * An extension is all that the command line can add, and it is told only names. So it takes the suite and the
 * settings from its caller, and puts a listener into the result.
 */
final class Extension implements BeforeFirstTestHook, BeforeTestHook, AfterLastTestHook
{
    private Listener $listener;
    private Audit $audit;
    private bool $isListening = false;

    public function executeBeforeFirstTest(): void
    {
        $report = Report::main();
        $report->hasStarted = true;
        [$suite, $settings] = self::caller(TestRunner::class)['args'];
        $this->audit = new Audit($report);
        $this->listener = new Listener($report, $this->audit, $settings);
        $this->listener->announce($suite);
        $this->audit->checkSettings($settings);
    }

    public function executeBeforeTest(string $test): void
    {
        if (!$this->isListening) {
            $this->isListening = true;
            self::caller(TestResult::class)['object']->addListener($this->listener);
        }
    }

    public function executeAfterLastTest(): void
    {
        $this->audit->finish();
        Report::main()->end();
    }

    /** @return array<string, mixed> */
    private static function caller(string $class): array
    {
        return current(array_filter(debug_backtrace(), static fn (array $frame): bool => ($frame['class'] ?? '') === $class));
    }
}
