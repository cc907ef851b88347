<?php

declare(strict_types=1);

namespace Probate;

/** The events, each written at once so that a crash loses none. */
final class Report
{
    private const TEXT_LENGTH = 4000;
    private const FATAL = E_ERROR | E_PARSE | E_CORE_ERROR | E_COMPILE_ERROR;

    public bool $hasStarted = false;
    public string $root;
    /** @var resource */
    private $file;
    private int $owner;
    private int $lines = 0;

    /** Not in a static property, which PHPUnit may back up and restore. */
    public static function main(): self
    {
        static $report;

        return $report ??= new self();
    }

    private function __construct()
    {
        $this->root = getcwd();
        $this->file = fopen(dirname(__DIR__) . '/reports/main.jsonl', 'xe');
        $this->owner = getmypid();
        $this->emit('begin', ['run' => (string) getenv('PROBATE_RUN')]);
        register_shutdown_function(function (): void {
            $error = error_get_last();
            if (!$this->hasStarted && $error !== null && $error['type'] & self::FATAL) {
                $this->emit('error', ['id' => 'loading the tests', 'text' => $error['message']]);
                $this->end();
            }
        });
    }

    /** @param array<string, mixed> $fields */
    public function emit(string $event, array $fields = []): void
    {
        // A child that a test forked must not speak for the runner.
        if (getmypid() !== $this->owner) {
            return;
        }
        if (isset($fields['text'])) {
            $fields['text'] = substr($fields['text'], 0, self::TEXT_LENGTH);
        }
        $given = array_filter($fields, static fn ($value): bool => $value !== null && $value !== false);
        fwrite($this->file, json_encode(['event' => $event] + $given, JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES) . "\n");
        ++$this->lines;
    }

    public function problem(string $code, string $detail, ?string $text = null): void
    {
        $this->emit('problem', ['code' => $code, 'id' => $detail, 'text' => $text]);
    }

    public function end(): void
    {
        $this->emit('end', ['count' => $this->lines]);
    }

    /** Whether a file is the project's, and no dependency's. */
    public function isOwn(string $path): bool
    {
        return strpos($path, "$this->root/") === 0 && strpos(substr($path, strlen($this->root)), '/vendor/') === false;
    }
}
