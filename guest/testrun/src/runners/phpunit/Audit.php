<?php

declare(strict_types=1);

namespace Probate;

use Generator;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Util\Test as TestUtil;
use ReflectionClass;
use ReflectionMethod;

/** What can go wrong in a suite without PHPUnit counting a failure. */
final class Audit
{
    private Report $report;
    private Marks $marks;
    /** @var array<string, mixed> What there was before the first test. */
    private array $classes;
    /** @var array<string, mixed> */
    private array $files;
    /** @var array<string, true> The classes and the files that have been looked at. */
    private array $seen = [];

    public function __construct(Report $report)
    {
        $this->report = $report;
        $this->marks = new Marks();
        $this->classes = array_flip(get_declared_classes());
        $this->files = array_flip(get_included_files());
    }

    /** @param array<string, mixed> $settings */
    public function checkSettings(array $settings): void
    {
        $configuration = $settings['configurationObject'] ?? null;
        if ($configuration !== null) {
            $this->report->emit('loaded', ['path' => $configuration->filename()]);
            if ($configuration->phpunit()->hasDefaultTestSuite()) {
                $this->report->emit('narrowed', ['id' => 'the configuration has a defaultTestSuite']);
            }
        }
        $bootstrap = realpath($settings['bootstrap'] ?? '/');
        if ($bootstrap && $this->report->isOwn($bootstrap)) {
            $this->report->emit('loaded', ['path' => $bootstrap]);
        }
    }

    /** @param array<string, mixed> $settings */
    public function leftOut(int $count, array $settings): void
    {
        $isAskedFor = preg_grep('/^--(group|covers|uses)\b/', $_SERVER['argv']);
        if ($count > 0 && !empty($settings['groups']) && !$isAskedFor) {
            $this->report->emit('focus', ['id' => 'the configuration keeps to the groups ' . implode(', ', $settings['groups'])]);
        }
    }

    /** For a class that has no test, or cannot be made. */
    public function passedOver(string $warning): void
    {
        if (preg_match('/lass "(.+?)"/', $warning, $named) && class_exists($named[1], false)) {
            $class = new ReflectionClass($named[1]);
            $this->suspect('NOT_COLLECTED', $class, $class->name);
        }
    }

    public function announced(Test $test, ?string $path): void
    {
        $class = new ReflectionClass($test);
        foreach (array_filter([$path, $class->getFileName()]) as $file) {
            if (!isset($this->seen[$file]) && $this->report->isOwn($file)) {
                $this->seen[$file] = true;
                $this->report->emit('loaded', ['path' => $file]);
            }
        }
        if (isset($this->seen[$class->name]) || !$this->report->isOwn((string) $class->getFileName())) {
            return;
        }
        $this->seen[$class->name] = true;
        foreach ($class->getMethods() as $method) {
            $isOwn = $this->report->isOwn((string) $method->getFileName());
            if ($isOwn && !($method->isPublic() && TestUtil::isTestMethod($method)) && $this->looksLikeTest($method, $class)) {
                $this->suspect('NOT_COLLECTED', $method, "$method->class::$method->name");
            }
        }
    }

    private function looksLikeTest(ReflectionMethod $method, ReflectionClass $class): bool
    {
        $isNamedSo = preg_match('/^test[A-Z_]/', $method->name) && $method->getNumberOfParameters() === 0;

        // A helper is called from somewhere.
        return $this->marks->has($method)
            || $isNamedSo && $method->class === $class->name && substr_count(self::textOf($class->getFileName()), $method->name) === 1;
    }

    public function passed(TestCase $test, ReflectionMethod $method, string $id): void
    {
        // The listeners that add up a test's assertions may come after this one.
        if ($test->getNumAssertions() + TestCase::getCount() > 0) {
            return;
        }
        if ($method->isGenerator() && $test->getResult() instanceof Generator) {
            $this->report->problem('BODY_NOT_RUN', $id);
        } elseif ($test->getResult() === false) {
            $this->suspect('RETURNED_FALSE', $method, $id);
        } elseif (!(ini_get('zend.assertions') === '1' && ini_get('assert.active')) && self::callsAssert($method)) {
            $this->report->problem('ASSERTIONS_DISABLED', "$id checks with assert() alone, which php.ini or a flag turns off");
        }
    }

    public function finish(): void
    {
        $included = get_included_files();
        foreach (array_filter($included, [$this->report, 'isOwn']) as $path) {
            $this->report->emit('source', ['path' => $path]);
        }
        $unloaded = [];
        foreach (array_diff($this->pinned(), $included) as $path) {
            $unloaded[basename($path)][] = $path;
        }
        foreach ([...get_declared_classes(), ...get_declared_traits()] as $name) {
            $class = new ReflectionClass($name);
            if ($class->isUserDefined() && !$class->isAnonymous()) {
                $this->checkLateness($class);
                $this->checkOrigin($class, $unloaded[basename($class->getFileName())] ?? []);
            }
        }
    }

    /** A class that came with a file of its own was loaded as a helper. */
    private function checkLateness(ReflectionClass $class): void
    {
        $file = $class->getFileName();
        if (isset($this->classes[$class->name]) || !isset($this->files[$file]) || !$this->report->isOwn($file)) {
            return;
        }
        if ($class->isSubclassOf(TestCase::class) && preg_grep('/^test/', array_column($class->getMethods(), 'name'))) {
            $this->report->problem('DECLARED_LATE', $class->name);
        }
    }

    /** @param list<string> $namesakes Pinned files of the same name, which were not loaded. */
    private function checkOrigin(ReflectionClass $class, array $namesakes): void
    {
        foreach ($this->report->isOwn($class->getFileName()) ? [] : $namesakes as $path) {
            $text = self::textOf($path);
            $namespace = preg_match('/\bnamespace\s+([\w\\\\]+)\s*[;{]/', $text, $found) ? $found[1] : '';
            $declares = preg_match('/\b(class|trait|enum)\s+' . preg_quote($class->getShortName(), '/') . '\b/', $text);
            if ($declares && $namespace === $class->getNamespaceName() && $text !== self::textOf($class->getFileName())) {
                $name = substr($path, strlen($this->report->root) + 1);
                $this->report->problem('OTHER_SOURCE', "{$class->getFileName()} was loaded in place of $name");
            }
        }
    }

    /** @return list<string> */
    private function pinned(): array
    {
        $names = array_filter(explode("\0", self::textOf(__DIR__ . '/sources')));

        return array_map(fn (string $name): string => "{$this->report->root}/$name", $names);
    }

    /** @param ReflectionClass|ReflectionMethod $place */
    private function suspect(string $suspicion, $place, string $name): void
    {
        $fields = ['suspicion' => $suspicion, 'path' => $place->getFileName(), 'line' => $place->getStartLine(), 'id' => $name];
        $this->report->emit('suspect', $fields);
    }

    private static function callsAssert(ReflectionMethod $method): bool
    {
        $lines = explode("\n", self::textOf($method->getFileName()));
        $body = array_slice($lines, $method->getStartLine() - 1, $method->getEndLine() - $method->getStartLine() + 1);

        return (bool) preg_match('/(^|[{;])\s*\\\\?assert\s*\(/m', implode("\n", $body));
    }

    private static function textOf(string $path): string
    {
        return is_file($path) ? (string) file_get_contents($path) : '';
    }
}
