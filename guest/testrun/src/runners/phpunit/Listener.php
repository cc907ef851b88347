<?php

declare(strict_types=1);

namespace Probate;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\ErrorTestCase;
use PHPUnit\Framework\IncompleteTestCase;
use PHPUnit\Framework\SkippedTestCase;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestFailure;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Framework\Warning;
use PHPUnit\Framework\WarningTestCase;
use PHPUnit\Runner\BaseTestRunner;
use PHPUnit\Runner\PhptTestCase;
use ReflectionMethod;
use Throwable;

/** Announces the tests, and reports what comes of each. */
final class Listener implements TestListener
{
    use TestListenerDefaultImplementation;

    private Report $report;
    private Audit $audit;
    /** @var array<string, mixed> */
    private array $settings;
    /** @var array<int, Test> By key. Holding a test keeps its key from being used again. */
    private array $announced = [];
    /** @var array{string, string}|null The event and the text for the test that is running, unless it passes. */
    private ?array $outcome = null;

    /** @param array<string, mixed> $settings */
    public function __construct(Report $report, Audit $audit, array $settings)
    {
        [$this->report, $this->audit, $this->settings] = [$report, $audit, $settings];
    }

    public function announce(TestSuite $suite): void
    {
        foreach (self::leaves($suite, true) as $key => $test) {
            $method = self::methodOf($test);
            if ($test instanceof WarningTestCase) {
                $this->audit->passedOver($test->getMessage());
            } elseif (!isset($this->announced[$key])) {
                $this->announced[$key] = $test;
                $path = $test instanceof PhptTestCase ? $test->getName() : ($method ? $method->getFileName() : null);
                $place = ['path' => $path, 'line' => $method ? $method->getStartLine() : null];
                $this->report->emit('test', ['key' => "$key", 'id' => $this->idOf($test)] + $place);
                $this->audit->announced($test, $path);
            }
        }
        $chosen = iterator_to_array(self::leaves($suite, true));
        $leftOut = array_diff_key(iterator_to_array(self::leaves($suite, false)), $chosen);
        $this->report->emit('deselected', ['count' => count($leftOut)]);
        $this->audit->leftOut(count($leftOut), $this->settings);
    }

    public function addError(Test $test, Throwable $error, float $time): void
    {
        $this->conclude('failed', $error);
    }

    public function addFailure(Test $test, AssertionFailedError $error, float $time): void
    {
        $this->conclude('failed', $error);
    }

    /** A deprecation is raised once the test is through. Any other warning ends it where it stands. */
    public function addWarning(Test $test, Warning $error, float $time): void
    {
        if ($this->settings['failOnWarning']) {
            $this->conclude('failed', $error);
        } elseif (!$test instanceof WarningTestCase && ($error->getSerializableTrace()[0]['function'] ?? '') !== 'runBare') {
            $this->cutShort($test, 'a warning', $error);
        }
    }

    public function addRiskyTest(Test $test, Throwable $error, float $time): void
    {
        if ($this->settings['failOnRisky']) {
            $this->conclude('failed', $error);
        } elseif (strpos($error->getMessage(), 'Execution aborted after') === 0) {
            $this->cutShort($test, 'its time limit', $error);
        }
    }

    public function addIncompleteTest(Test $test, Throwable $error, float $time): void
    {
        $this->skip($test, $error, $this->settings['failOnIncomplete']);
    }

    public function addSkippedTest(Test $test, Throwable $error, float $time): void
    {
        $this->skip($test, $error, $this->settings['failOnSkipped']);
    }

    /** A hook of a class that fails, or skips, is reported for each data provider as a whole. */
    public function endTest(Test $test, float $time): void
    {
        [$event, $text] = $this->outcome ?? ['passed', null];
        $this->outcome = null;
        $known = array_intersect_key(iterator_to_array(self::leaves($test, false)), $this->announced);
        foreach ($known as $key => $each) {
            $this->report->emit($event, ['key' => "$key", 'text' => $text, 'ms' => round($time * 1000, 3)]);
            if ($event === 'passed' && $method = self::methodOf($each)) {
                $this->audit->passed($each, $method, $this->idOf($each));
            }
        }
        if (!$known && $event === 'failed') {
            $this->report->emit('error', ['id' => $this->idOf($test), 'text' => $text]);
        }
    }

    /** PHPUnit drops the error of a teardown that follows a skip. */
    private function skip(Test $test, Throwable $error, bool $fails): void
    {
        if ($test instanceof TestCase && $test->getStatus() === BaseTestRunner::STATUS_ERROR) {
            $this->outcome = ['failed', $test->getStatusMessage()];
        }
        $this->conclude($fails ? 'failed' : 'skipped', $error);
    }

    private function cutShort(Test $test, string $cause, Throwable $error): void
    {
        $this->report->problem('BODY_NOT_RUN', "{$this->idOf($test)} was ended by $cause", $error->getMessage());
        $this->conclude('skipped', $error);
    }

    private function conclude(string $event, Throwable $error): void
    {
        if (($this->outcome[0] ?? '') !== 'failed') {
            $this->outcome = [$event, $event === 'failed' ? TestFailure::exceptionToString($error) : $error->getMessage()];
        }
    }

    private function idOf(Test $test): string
    {
        if ($test instanceof PhptTestCase) {
            return str_replace("{$this->report->root}/", '', $test->getName());
        }
        if ($test instanceof ErrorTestCase || $test instanceof WarningTestCase) {
            return strtok($test->getMessage(), "\n") ?: $test->getName();
        }
        $isNamedInFull = $test instanceof SkippedTestCase || $test instanceof IncompleteTestCase || $test instanceof TestSuite;
        $name = method_exists($test, 'getName') ? $test->getName() : '';

        return $isNamedInFull ? $name : get_class($test) . "::$name";
    }

    private static function methodOf(Test $test): ?ReflectionMethod
    {
        $hasOne = $test instanceof TestCase && method_exists($test, $test->getName(false));

        return $hasOne ? new ReflectionMethod($test, $test->getName(false)) : null;
    }

    /** @return iterable<int, Test> */
    private static function leaves(Test $test, bool $isFiltered): iterable
    {
        if (!$test instanceof TestSuite) {
            yield spl_object_id($test) => $test;

            return;
        }
        foreach ($isFiltered ? $test : $test->tests() as $inner) {
            yield from self::leaves($inner, $isFiltered);
        }
    }
}
