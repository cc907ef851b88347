# pg_prove loads this. It lists the files that are to run, and keeps the TAP of each.
package ProbateTap;

use strict;
use warnings;
no warnings 'redefine';

use App::Prove;
use File::Basename qw(dirname);
use TAP::Harness;
use TAP::Parser::Iterator::Process;

my $profile = dirname(__FILE__);
my %numbers;

sub create {
    my ($name) = @_;
    open my $file, '>', dirname($profile) . "/reports/$name" or die "Probate cannot write $name: $!";
    return $file;
}

my $run_tests = \&App::Prove::_runtests;
*App::Prove::_runtests = sub {
    my ( undef, undef, @tests ) = @_;
    my @names = map { ref $_ ? $_->[0] : $_ } @tests;
    @numbers{@names} = 1 .. @names;
    print { create('files.txt') } map {"$_\0"} @names;
    goto &$run_tests;
};

*TAP::Harness::_open_spool = sub {
    my ( undef, $name ) = @_;
    return create("$numbers{$name}.txt");
};

# The first command shows how to reach the database. Its last two words name the test.
my $start = \&TAP::Parser::Iterator::Process::_initialize;
my $has_asked;
*TAP::Parser::Iterator::Process::_initialize = sub {
    my @command = @{ $_[1]{command} };
    if ( grep( { $_ eq '--no-psqlrc' } @command ) && !$has_asked++ ) {
        splice @command, -2, 2, '--file', "$profile/version.sql";
        if ( open my $answer, '-|', @command ) {
            print { create('version.txt') } <$answer>;
        }
    }
    goto &$start;
};

1;
