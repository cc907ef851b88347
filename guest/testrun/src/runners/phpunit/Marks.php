<?php

declare(strict_types=1);

namespace Probate;

use ReflectionMethod;

/** Tells which methods their author marked as tests, whether or not PHPUnit 9 reads that kind of mark. */
final class Marks
{
    /** @var array<string, array<string, true>> By file, the functions that follow a comment with the annotation. */
    private array $commented = [];

    public function has(ReflectionMethod $method): bool
    {
        foreach (PHP_MAJOR_VERSION < 8 ? [] : $method->getAttributes() as $attribute) {
            if (preg_match('/(^|\\\\)Test$/i', $attribute->getName())) {
                return true;
            }
        }
        $path = (string) $method->getFileName();
        $this->commented[$path] ??= self::commentedIn(is_file($path) ? (string) file_get_contents($path) : '');

        return isset($this->commented[$path][$method->name]);
    }

    /** @return array<string, true> */
    private static function commentedIn(string $source): array
    {
        [$names, $isMarked, $isNameDue] = [[], false, false];
        foreach (stripos($source, '@test') === false ? [] : token_get_all($source) as $token) {
            [$kind, $text] = is_array($token) ? $token : [$token, $token];
            if ($kind === T_COMMENT || $kind === T_DOC_COMMENT) {
                $isMarked = $isMarked || preg_match('~(^|[/*#])\s*@test(?![\w.-])~im', $text);
                // A test that is commented out takes its mark along.
                $isMarked = $isMarked && ($kind === T_DOC_COMMENT || !preg_match('/\bfunction\s+\w+\s*\(/', $text));
            } elseif ($kind === T_FUNCTION) {
                $isNameDue = $isMarked;
            } elseif ($kind === T_STRING && $isNameDue) {
                $names[$text] = true;
                $isMarked = $isNameDue = false;
            } elseif (in_array($kind, ['{', '}', ';'], true)) {
                $isMarked = $isNameDue = false;
            }
        }

        return $names;
    }
}
